// With libgccpp, every form of `new` gives scanned memory and calls the new handler.
// cc: g++ -std=c++17 -lgccpp -lgctba
#include "new_forms.h"

#include <gc_cpp.h>

void GC_throw_bad_alloc();

int main()
{
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    check_every_form();
    int *collected = new (UseGC) int;
    delete collected;
    try {
        GC_throw_bad_alloc();
    } catch (const std::bad_alloc &) {
        return pass();
    }
    return 1;
}
