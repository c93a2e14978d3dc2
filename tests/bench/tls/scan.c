// What a million emulated variables add to marking: packed in the pool, and as one malloc'ed range
// each, which is what a runtime has to report on top of libgcc's layout.
#include "crew.h"
#include "variables.h"

#include <gc.h>
#include <gc/gc_mark.h>

#include <math.h>

enum { THREADS = 1000, ROUNDS = 15, POINTER_EVERY = 8 };

static uintptr_t values[VARIABLES];
static uintptr_t *ranges[THREADS][VARIABLES];
static double mark_start, mark_ns;

static void time_marking(GC_EventType event)
{
    if (event == GC_EVENT_MARK_START)
        mark_start = now_ns();
    if (event == GC_EVENT_MARK_END)
        mark_ns = now_ns() - mark_start;
}

static double best_marking_ms(void)
{
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        GC_gcollect();
        best = fmin(best, mark_ns / 1e6);
    }
    return best;
}

static void fill_ranges(size_t member)
{
    for (size_t i = 0; i < VARIABLES; i++) {
        require((ranges[member][i] = malloc(sizeof(uintptr_t))) != NULL, "out of memory");
        *ranges[member][i] = values[i];
    }
}

static void (*push)(void *begin, void *end);

static void push_ranges(void)
{
    for (size_t member = 0; member < THREADS; member++)
        for (size_t i = 0; i < VARIABLES; i++)
            push(ranges[member][i], ranges[member][i] + 1);
}

static void fill_variables(size_t member)
{
    (void)member;
    variables.assign_all(values);
}

int main(void)
{
    GC_INIT();
    GC_exclude_static_roots(ranges, ranges + THREADS);
    GC_set_on_collection_event(time_marking);
    for (size_t i = 0; i < VARIABLES; i++)
        values[i] = i % POINTER_EVERY ? i : (uintptr_t)GC_MALLOC(32);
    crew_start(THREADS);
    crew_run(fill_ranges);
    double bare = best_marking_ms();

    GC_push_other_roots_proc usual = GC_get_push_other_roots();
    GC_set_push_other_roots(push_ranges);
    push = GC_push_all;
    double queued = best_marking_ms();
    push = GC_push_all_eager;
    double separate = fmin(queued, best_marking_ms()) - bare;
    GC_set_push_other_roots(usual);

    crew_run(fill_variables);
    double pooled = best_marking_ms() - bare;

    printf("Marking %d threads of %d variables, one in %d a pointer (best of %d)\n", THREADS,
           VARIABLES, POINTER_EVERY, ROUNDS);
    printf("  the threads alone          %6.2f ms\n", bare);
    printf("  a malloc'ed range each    %+7.2f ms\n", separate);
    printf("  the pool                  %+7.2f ms   %.1fx as fast\n", pooled, separate / pooled);
    return 0;
}
