// Requires collection if it has an argument, and then allocates. With STRANGE_LIBC in the
// environment, the collector is told that libc's layout is unknown.
#include "tests/support/batch.h"

#include <tamis.h>

// The linker puts the second in place of the first.
const char *real_libc_init(void) __asm__("__real_tam_libc_init");
const char *wrapped_libc_init(void) __asm__("__wrap_tam_libc_init");

const char *wrapped_libc_init(void)
{
    const char *fault = real_libc_init();
    return getenv("STRANGE_LIBC") ? "a made-up difference" : fault;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        tamis_require_collection();
    CHECK(GC_malloc(1), "GC_malloc returned NULL");
    return 0;
}
