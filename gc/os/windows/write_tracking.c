// The write watch notes every write to a watched arena since it was last reset there. It cannot be
// added to other memory, and need not be lifted: a page that is written is reported all the same.
#include "gc/os/write_tracking.h"

#include "gc/os/pinned.h"
#include "gc/os/windows/api.h"
#include "gc/os/windows/arenas.h"

const char tam_tracking_description[] = "the system's write watch";

const char *tam_tracking_open(void)
{
    return tam_heap_has_outgrown_watch() ? "Wine cannot watch a heap of this size" : NULL;
}

void tam_tracking_close(void)
{
}

bool tam_tracking_intact(void)
{
    return true;
}

bool tam_tracking_register(void *begin, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += tam_arena_part((char *)begin + done, bytes - done))
        if (tam_arena_at((char *)begin + done) != TAM_WATCHED_ARENA)
            return false;
    return true;
}

bool tam_tracking_unprotect(void *begin, size_t bytes)
{
    (void)begin, (void)bytes;
    return true;
}

bool tam_tracking_visit_written(const char *begin, const char *end, bool protects,
                                tam_tracking_visitor *visit, void *context)
{
    TAM_KEEP_LAST_ERROR();
    while (begin < end) {
        char *pages[512];
        ULONG_PTR count = TAM_COUNT(pages);
        ULONG page_bytes;
        size_t bytes = tam_arena_part(begin, (size_t)(end - begin));
        if (GetWriteWatch(protects ? WRITE_WATCH_FLAG_RESET : 0, (void *)begin, bytes,
                          (void **)pages, &count, &page_bytes) != 0)
            return false;
        for (size_t first = 0, last = 0; last < count; last++) {
            if (last + 1 < count && pages[last + 1] == pages[last] + page_bytes)
                continue;
            visit(pages[first], pages[last] + page_bytes, context);
            first = last + 1;
        }
        begin = count == TAM_COUNT(pages) ? pages[count - 1] + page_bytes : begin + bytes;
    }
    return true;
}

bool tam_tracking_visit_written_sparsely(const char *begin, const char *end, bool protects,
                                         tam_tracking_visitor *visit, void *context)
{
    return tam_tracking_visit_written(begin, end, protects, visit, context);
}

// Windows does not say which pages a device may write. docs/windows.md states the limit.
bool tam_os_visit_pinned(void (*visit)(const char *begin, const char *end, void *context),
                         void *context)
{
    (void)visit, (void)context;
    return true;
}

bool tam_os_search_for_pinned(uint64_t deadline_ns)
{
    (void)deadline_ns;
    return true;
}
