#include "gc/inspect/verify.h"

#include "gc/inspect/invariants.h"
#include "gc/inspect/path.h"
#include "gc/os/message.h"

#include <string.h>

// The rest of a huge object may never have been touched.
#define MOST_POISON TAM_MIB

bool tam_verifying;

// Of each guarded page, as the last collection left it.
static TAM_VECTOR(uint64_t) page_digests;

static uint64_t digest(size_t page)
{
    const tam_word *words = (const tam_word *)tam_page_address(page);
    uint64_t state = 0;
    for (size_t i = 0; i < TAM_PAGE / sizeof *words; i++) {
        state = (state ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        state ^= state >> 32;
    }
    return state;
}

// A dangling pointer comes to point at a young object when its cell is reused. A young collection
// rightly misses that, on a page which really has not changed.
static bool is_leftover(const struct tam_step *step)
{
    if (step->edge != TAM_EDGE_FIELD || !tam_space_contains(step->slot))
        return false;
    size_t page = tam_page_of(step->slot);
    return tam_bitmap_test(TAM_BITMAP_GUARDED, page) &&
           (page >= page_digests.count || page_digests.items[page] == digest(page));
}

static enum tam_verdict judge(const struct tam_walk *walk, const struct tam_step *step)
{
    const bool *young = walk->context;
    if (tam_state_load(step->object) & tam_space.colour)
        return TAM_FOLLOW;
    return *young && is_leftover(step) ? TAM_IGNORE : TAM_FINISH;
}

static void abort_if_found(const struct tam_walk *walk, bool young)
{
    if (!walk->finished || walk->failed)
        return;
    void *object = walk->steps.items[walk->steps.count - 1].object;
    struct tam_path path = {0};
    if (tam_path_take(&path, walk)) {
        tam_complain("%p is reachable from", object);
        tam_path_print(&path);
    }
    tam_fatal("verify: a %s collection did not mark the live object %p", young ? "young" : "full",
              object);
}

void tam_verify_marks(bool young, void (*settle)(bool young))
{
    static bool warned;
    struct tam_walk walk = {.judge = judge, .context = &young};
    tam_walk_run(&walk);
    abort_if_found(&walk, young);
    settle(young);
    tam_walk_finalizable(&walk);
    abort_if_found(&walk, young);
    if (walk.failed && !warned)
        tam_complain("verify: some collections go unchecked, for lack of memory");
    warned |= walk.failed;
    tam_walk_end(&walk);
}

void tam_verify_poison(struct tam_object object)
{
    memset(object.begin, TAM_POISON, tam_min(object.bytes, MOST_POISON));
}

static void poison_if_dead(struct tam_object object, void *unused)
{
    (void)unused;
    if (!(object.state & tam_space.colour))
        tam_verify_poison(object);
}

// Cells that are free already are left alone, as some thread's run may list them.
void tam_verify_poison_dead(void)
{
    tam_heap_visit_objects(poison_if_dead, NULL);
}

void tam_verify_swept(const struct tam_report *report)
{
    tam_invariants_check(report->live);
    size_t pages = tam_space_pages();
    page_digests.count = tam_vector_reserve(&page_digests, pages) ? pages : 0;
    for (size_t page = 0; page < page_digests.count; page++)
        if (tam_bitmap_test(TAM_BITMAP_GUARDED, page))
            page_digests.items[page] = digest(page);
}
