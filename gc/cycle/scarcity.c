#include "gc/cycle/scarcity.h"

#include "gc/alloc/cache.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/schedule.h"
#include "gc/heap/pool.h"
#include "gc/os/limits.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "gc/weak/finalizers.h"

// A look costs a system call, which this many registrations make negligible.
enum { FINALIZERS_PER_LOOK = 16, MOST_FINALIZERS_PER_LOOK = 1024 };

// Reading the size of the process takes about 5 microseconds.
#define LEAST_NS_PER_WEIGHING (TAM_NS_PER_MS / 5)
enum { LEAST_FINALIZERS_PER_WEIGHING = 4 };

enum { USUAL_BYTES_PER_FINALIZER = 10000, MOST_HASTE = 8 };

// What finalizers must weigh to bring a collection forward. Stopping a busy thread takes longer
// than all the rest of a small heap's collection.
#define LEAST_DENSE_BYTES (2 * TAM_MIB)
#define DENSE_BYTES_PER_OTHER_THREAD (16 * TAM_MIB)

size_t tam_bytes_per_finalizer = USUAL_BYTES_PER_FINALIZER;

static size_t finalizers; // Registered since the last collection.
static size_t next_look = FINALIZERS_PER_LOOK;
static size_t alarm_descriptor; // 0 if it has to be chosen anew.

// Programs rarely say how much memory from malloc or mmap their finalizers free. So that is
// estimated, from how the rest of the process grows while finalizers are registered.
static struct {
    size_t next; // In terms of `finalizers`, as is the following.
    size_t last;
    uint64_t last_ns;
    size_t bytes;      // That are not the collector's. 0 if not weighed since the last collection.
    size_t last_slope; // Bytes for each finalizer, between the last two weighings.
    size_t weight;     // Of a finalizer.
    size_t allowed_bytes; // For new finalizers, whatever the heap's budget.
} outside = {.next = LEAST_FINALIZERS_PER_WEIGHING};

// Descriptors are handed out lowest first. So the alarm is a number halfway from those that the
// last collection left open to the limit, and it rings once that one is open too. If it has to be
// chosen before that collection's finalizers have run, it is chosen again afterwards. Or it would
// creep closer to the limit with each collection.
static bool descriptors_run_low(void)
{
    static size_t limit;
    static bool is_provisional;
    bool finalizers_wait = tam_finalizers_ready();
    if (!alarm_descriptor || (is_provisional && !finalizers_wait)) {
        is_provisional = finalizers_wait;
        limit = tam_os_descriptor_limit();
        alarm_descriptor = limit / 2;
        while (alarm_descriptor + 2 < limit &&
               tam_os_descriptor_is_open(alarm_descriptor - (limit - alarm_descriptor) / 2))
            alarm_descriptor += (limit - alarm_descriptor) / 2;
    }
    size_t between_looks = (limit - alarm_descriptor) / 8;
    next_look = finalizers + tam_max(tam_min(between_looks, MOST_FINALIZERS_PER_LOOK), 1);
    return tam_os_descriptor_is_open(alarm_descriptor);
}

// Growth counts only if it is seen twice running, as a new thread's stack is not.
static void weigh(void)
{
    outside.next = finalizers + tam_max(finalizers / 4, LEAST_FINALIZERS_PER_WEIGHING);
    uint64_t now = tam_now_ns();
    if (now - outside.last_ns < LEAST_NS_PER_WEIGHING && !outside.weight && !outside.last_slope)
        return;
    size_t bytes = tam_saturating_sub(tam_os_data_bytes(), tam_os_mapped_bytes()) +
                   tam_pool_used_bytes(TAM_POOL_MALLOC);
    if (outside.bytes && finalizers > outside.last) {
        size_t slope = tam_saturating_sub(bytes, outside.bytes) / (finalizers - outside.last);
        outside.weight = tam_max(outside.weight, tam_min(slope, outside.last_slope));
        outside.last_slope = slope;
    }
    outside.last = finalizers;
    outside.last_ns = now;
    outside.bytes = bytes;
    // If the growth has other causes, the collections that it brings get rarer as it goes on.
    outside.allowed_bytes = bytes / 8;
}

// How many times over the new finalizers have used up what they may hold outside the heap.
static double outside_load(void)
{
    if (finalizers >= outside.next)
        weigh();
    if (!outside.weight)
        return 0;
    return (double)finalizers * (double)outside.weight /
           (double)tam_max(tam_schedule.pacer.budget, outside.allowed_bytes);
}

// Chains of ordered finalizers advance a step with each collection. If those in line earned time as
// live objects do, they would pile up ever faster. They earn just enough to keep the cost linear.
static size_t earned_by_the_living(void)
{
    enum { LONGEST_CHAIN_KEPT_UP_WITH = 32 };
    size_t in_line = tam_finalizers_retained.in_line;
    return tam_max(tam_saturating_sub(tam_schedule.pacer.earned, in_line),
                   tam_min(tam_schedule.pacer.earned, in_line / LONGEST_CHAIN_KEPT_UP_WITH));
}

// A small heap's budget is far more than its collections cost. That spares time, but must not make
// finalizers wait: where they are dense, a collection comes as soon as it has been earned, or
// sooner still if the program has said that they weigh more than is usual.
static bool finalizers_are_dense(void)
{
    size_t weight = __atomic_load_n(&tam_bytes_per_finalizer, __ATOMIC_RELAXED);
    size_t haste = tam_min(tam_max(weight / USUAL_BYTES_PER_FINALIZER, 1), MOST_HASTE);
    size_t spent = tam_schedule_spent();
    size_t others = tam_saturating_sub(tam_cycle.report.threads, 1);
    size_t least = LEAST_DENSE_BYTES + others * DENSE_BYTES_PER_OTHER_THREAD;
    return spent >= earned_by_the_living() / haste &&
           (double)finalizers * (double)weight >= (double)tam_max(spent, least);
}

static void want_collection(bool urgently)
{
    tam_schedule_want_collection(urgently);
    tam_cache_interrupt();
}

// A concurrent collection moves on as the heap is allocated from, which may be far too slowly.
void tam_scarcity_note_finalized_objects(size_t count)
{
    finalizers += count;
    double load = outside_load();
    bool urgently = (finalizers >= next_look && descriptors_run_low()) || load >= 2;
    if (urgently || (load >= 1 && tam_cycle.phase == TAM_IDLE))
        want_collection(urgently);
}

void tam_scarcity_note_finalizer(void)
{
    tam_scarcity_note_finalized_objects(1);
    if (finalizers % FINALIZERS_PER_LOOK == 0 && tam_cycle.phase == TAM_IDLE &&
        finalizers_are_dense())
        want_collection(false);
}

void tam_scarcity_forget_finalizer(void)
{
    finalizers -= finalizers > 0;
}

void tam_scarcity_note_collection(void)
{
    finalizers = alarm_descriptor = 0;
    next_look = FINALIZERS_PER_LOOK;
    outside.next = LEAST_FINALIZERS_PER_WEIGHING;
    outside.bytes = outside.last_slope = 0;
    // Memory that is reused shows no growth, so the weight fades until some is seen again.
    outside.weight = outside.weight / 8 * 7;
}
