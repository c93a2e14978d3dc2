// A library that uses emulated TLS, and nothing else of Tamis.
static __thread void *volatile slots[100];

void *volatile *user_slots(void)
{
    return slots;
}
