#include "gc/inspect/verify.h"

#include "gc/cycle/cycle.h"
#include "gc/cycle/large_roots.h"
#include "gc/heap/restless.h"
#include "gc/heap/tags.h"
#include "gc/inspect/invariants.h"
#include "gc/inspect/path.h"
#include "gc/mark/dirty.h"
#include "gc/mark/tasks.h"
#include "gc/weak/ephemerons.h"
#include "roots/stacks/coroutine_scan.h"

#include <string.h>

// The rest of a huge object may never have been touched.
#define MOST_POISON TAM_MIB

bool tam_verifying;

// Of each page that may hold pointers, from before its marked objects were last scanned.
static TAM_VECTOR(uint64_t) page_digests;

// Only of the pointers, since no barrier reports other stores and a pause clears hidden links.
static uint64_t digest(size_t page)
{
    const tam_word *words = (const tam_word *)tam_page_address(page);
    uint64_t state = 0;
    for (size_t i = 0; i < TAM_PAGE / sizeof *words; i++) {
        uintptr_t word = tam_untagged(words[i]);
        state = tam_digest_word(state, tam_space_contains((const void *)word) ? word : 0);
    }
    return state;
}

static void note_digest(size_t page)
{
    if (page < page_digests.count)
        page_digests.items[page] = digest(page);
}

static void note_all_digests(void)
{
    size_t pages = tam_space_pages();
    page_digests.count = tam_vector_reserve(&page_digests, pages) ? pages : 0;
    TAM_FOR_EACH_RUN (TAM_BITMAP_SCANNABLE, page, end, 0, pages)
        for (size_t each = page; each < end; each++)
            note_digest(each);
}

void tam_verify_marking(void)
{
    tam_on_rescan = tam_on_pass_over = note_digest;
    tam_coroutines_keep_digests = tam_large_roots_keep_digests = true;
    if (!tam_cycle.report.young)
        note_all_digests();
}

// A dangling pointer comes to point at a new object when its cell is reused. A collection that does
// not start from scratch in its last pause rightly misses that, on a page which has not changed.
static bool is_leftover(const struct tam_step *step)
{
    if (step->slot &&
        (tam_coroutine_is_unchanged_at(step->slot) || tam_large_root_is_unchanged_at(step->slot) ||
         tam_ephemeron_is_unchanged_at(step->slot)))
        return true;
    if (step->edge != TAM_EDGE_FIELD || !tam_space_contains(step->slot))
        return false;
    size_t page = tam_page_of(step->slot);
    return page >= page_digests.count ? !page_digests.count
                                      : page_digests.items[page] == digest(page);
}

static enum tam_verdict judge(const struct tam_walk *walk, const struct tam_step *step)
{
    const struct tam_report *report = walk->context;
    if (tam_state_load(step->object) & tam_space.colour)
        return TAM_FOLLOW;
    return (report->young || report->concurrent) && is_leftover(step) ? TAM_IGNORE : TAM_FINISH;
}

static void abort_if_found(const struct tam_walk *walk, const struct tam_report *report)
{
    if (!walk->finished || walk->failed)
        return;
    const struct tam_step *step = &walk->steps.items[walk->steps.count - 1];
    void *object = step->object;
    struct tam_path path = {0};
    if (tam_path_take(&path, walk, step)) {
        tam_complain("%p is reachable from", object);
        tam_path_print(&path);
    }
    if (tam_tracking == TAM_TRACKING_BARRIER && (report->young || report->concurrent) &&
        step->edge == TAM_EDGE_FIELD)
        tam_fatal("verify: missed write barrier: %p was stored at %p, in the object at %p, and not "
                  "reported",
                  object, step->slot, (void *)walk->steps.items[step->from].object);
    tam_fatal("verify: a %s%s collection did not mark the live object %p",
              report->concurrent ? "concurrent " : "", report->young ? "young" : "full", object);
}

void tam_verify_marks(const struct tam_report *report, void (*settle)(void))
{
    static bool warned;
    struct tam_walk walk = {.judge = judge, .context = report};
    tam_walk_run(&walk);
    abort_if_found(&walk, report);
    settle();
    tam_walk_finalizable(&walk);
    abort_if_found(&walk, report);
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
    if (tam_sweep_will_kill(tam_page_of(object.begin), object.state))
        tam_verify_poison(object);
}

// Free space is left alone, as some thread's run may have cleared it already.
void tam_verify_poison_dead(void)
{
    tam_heap_visit_objects(poison_if_dead, NULL);
}

void tam_verify_sweep(const struct tam_report *report)
{
    tam_sweep_finish();
    tam_invariants_check(report);
    note_all_digests();
}
