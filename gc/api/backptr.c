// Boehm's back pointers. Tamis stores none: each call searches the heap as it is now.
#include "gc/api/inspect_path.h"
#include "gc/os/lock.h"
#include "gc/os/system.h"
#include "gc/process/init.h"

#include <gc/gc_backptr.h>
#include <gc/tamis_inspect.h>

static GC_ref_kind last_link(const struct tam_path *path, void **base, size_t *offset)
{
    const struct tam_hop *last = &path->hops.items[path->hops.count - 1];
    if (path->hops.count > 1) {
        size_t distance = (uintptr_t)last->step.slot - (uintptr_t)last[-1].step.object;
        *base = last[-1].step.object;
        *offset = distance < last[-1].bytes ? distance : 0;
        return GC_REFD_FROM_HEAP;
    }
    if (path->holder.sort == TAM_ROOT_REGISTERS)
        return GC_REFD_FROM_REG;
    if (path->holder.sort == TAM_HOLD_FINALIZER_QUEUE ||
        path->holder.sort == TAM_HOLD_FINALIZER_DATA)
        return GC_FINALIZER_REFD;
    *base = last->step.slot ? (void *)last->step.slot : last->step.object;
    *offset = 0;
    return GC_REFD_FROM_ROOT;
}

GC_ref_kind GC_get_back_ptr_info(void *address, void **base, size_t *offset)
{
    struct tam_path_query query = {.address = address};
    tam_api_find_path(&query);
    GC_ref_kind kind = query.path.hops.count ? last_link(&query.path, base, offset)
                       : query.answered      ? GC_UNREFERENCED
                                             : GC_NO_SPACE;
    tam_path_free(&query.path);
    return kind;
}

void GC_print_backtrace(void *address)
{
    tamis_why_alive(address);
}

// Needs the collector lock.
static uint64_t random_below(uint64_t limit)
{
    static uint64_t calls;
    uint64_t state = tam_now_ns() + calls++;
    return tam_random(&state) % limit;
}

void *GC_generate_random_heap_address(void)
{
    tam_ensure_initialized();
    TAM_LOCK_SCOPE();
    return tam_page_address(0) + random_below(tam_space.bytes);
}

struct lottery {
    size_t bytes; // Of the objects passed.
    size_t winning_byte;
    char *address;
};

static void pass_object(struct tam_object object, void *context)
{
    struct lottery *lottery = context;
    if (lottery->winning_byte - lottery->bytes < object.bytes)
        lottery->address = object.begin + (lottery->winning_byte - lottery->bytes);
    lottery->bytes += object.bytes;
}

void *GC_generate_random_valid_address(void)
{
    tam_ensure_initialized();
    TAM_LOCK_SCOPE();
    struct lottery lottery = {.winning_byte = SIZE_MAX / 2};
    // The first pass only counts. Other threads may free objects between two passes.
    for (;;) {
        tam_heap_visit_objects(pass_object, &lottery);
        if (lottery.address || !lottery.bytes)
            return lottery.address;
        lottery = (struct lottery){.winning_byte = random_below(lottery.bytes)};
    }
}

void GC_generate_random_backtrace(void)
{
    GC_gcollect();
    tamis_why_alive(GC_generate_random_valid_address());
}
