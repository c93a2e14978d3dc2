// Windows does not say which committed pages have been touched, so all count as touched. Nor can it
// watch writes to memory that the program has mapped, which is what mappings are looked up for.
#include "gc/os/memory.h"
#include "gc/os/windows/api.h"
#include "roots/stacks/coroutine_memory.h"
#include "roots/stacks/mappings.h"

bool tam_mapping_above(const char *address, struct tam_mapping *found)
{
    (void)address, (void)found;
    return false;
}

char *tam_next_touched_pages(char **begin, char *end)
{
    (void)begin;
    return end;
}

bool tam_touched_pages_are_known(void)
{
    return false;
}

void tam_mappings_forget(void)
{
}

bool tam_count_page_faults(uint64_t *count)
{
    *count = 0;
    return false;
}

char *tam_stack_make_guard(char *guard)
{
    // Under Wine each guard costs two of the 65,530 mappings that Linux allows.
    enum { MOST_GUARDS_UNDER_WINE = 8192 };
    static size_t guards;
    if (guards < MOST_GUARDS_UNDER_WINE || !tam_host_is_wine())
        guards += tam_os_guard(guard, tam_os_page_size());
    return guard + tam_os_page_size();
}
