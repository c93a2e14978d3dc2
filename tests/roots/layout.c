// What is assumed of libc's layout.
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"

#include <criterion/criterion.h>

#include <string.h>

Test(layout, is_recognised)
{
    cr_assert_null(tam_libc_init());
    cr_assert_null(tam_tls_init());
}

Test(layout, a_strange_table_of_tls_blocks_is_reported)
{
    tam_word strange[16] = {0};
    tam_word *table = (tam_word *)tam_thread_pointer() + (tam_tls_above_pointer ? 0 : 1);
    tam_word real = *table;
    *table = (tam_word)&strange[8];
    const char *fault = tam_tls_init();
    *table = real;
    cr_assert(fault && strstr(fault, "TLS"));
}

static void *compare_bounds(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t bytes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &bytes);
    struct tam_stack_bounds found;
    bool agree = tam_libc_find_stack(pthread_self(), &found) && found.low == low &&
                 found.high > (char *)&found && found.high <= (char *)low + bytes;
    return agree ? unused : NULL;
}

Test(layout, stack_bounds_agree_with_libcs)
{
    for (size_t guard = 0; guard <= TAM_MIB; guard = 4 * guard + 64 * TAM_KIB) {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setguardsize(&attributes, guard);
        pthread_t thread;
        void *agreed = NULL;
        cr_assert_eq(pthread_create(&thread, &attributes, compare_bounds, &agreed), 0);
        pthread_join(thread, &agreed);
        cr_assert(agreed, "with a guard of %zu bytes", guard);
    }
}
