// With libtamis-malloc, every form of `new` gives scanned memory and calls the new handler.
// cc: g++ -std=c++17 -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
#include "new_forms.h"

int main()
{
    GC_INIT();
    check_every_form();
    return pass();
}
