// musl gives every thread its block when a module is loaded, and never frees a block or a table.
#include "roots/threads/linux/libc.h"

#include "roots/stacks/peek.h"
#include "roots/threads/linux/context.h"

enum { SANE_MODULE_COUNT = 1 << 20 };

// Slot 0 is the number of modules, and the others are their blocks.
static const tam_word *table_of(const char *thread_pointer)
{
    return (const tam_word *)((const tam_word *)thread_pointer)[tam_tls_above_pointer ? -1 : 1];
}

const char *tam_tls_init(void)
{
    const tam_word *table = table_of(tam_thread_pointer());
    if (!tam_is_readable(table) || table[0] == 0 || table[0] > SANE_MODULE_COUNT)
        return "the thread pointer does not lead to a table of TLS blocks";
    return NULL;
}

bool tam_tls_prepare(void)
{
    return true;
}

bool tam_tls_report(const struct tam_visit *visit, struct tam_thread *thread)
{
    const tam_word *table = table_of(thread->pointer);
    struct tam_visit in_module = *visit;
    for (size_t i = 0; i < tam_tls_modules.count; i++) {
        const struct tam_tls_module *module = &tam_tls_modules.items[i];
        if (module->id > table[0])
            continue;
        const char *block = (const char *)table[module->id];
        in_module.module = module->name;
        tam_report(&in_module, TAM_ROOT_TLS, block, block + module->bytes);
    }
    return true;
}
