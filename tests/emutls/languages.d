// See languages.h. In D, variables are thread-local unless they say otherwise.
extern (C):

extern void*[100] c_slots, cxx_slots;
void*[100] d_slots;
private int counter = 7;

void** seen_from_d(int language)
{
    return language == 0 ? c_slots.ptr : language == 1 ? cxx_slots.ptr : d_slots.ptr;
}

int count_in_d()
{
    return counter++;
}
