#include "gc/cycle/scarcity.h"

#include "gc/alloc/cache.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/schedule.h"
#include "gc/os/limits.h"
#include "gc/os/system.h"

// A heap this small is not what brings a control group to its limit, and asking reads files.
#define GROUP_WORTHY_BYTES (16 * TAM_MIB)
#define GROUP_POLL_NS (100 * TAM_NS_PER_MS)

// A look costs a system call, which this many registrations make negligible.
enum { FINALIZERS_PER_LOOK = 16, MOST_FINALIZERS_PER_LOOK = 1024 };

size_t tam_bytes_per_finalizer = 10000;

static size_t memory_ceiling = SIZE_MAX;
static size_t finalizers; // Registered since the last collection.
static size_t next_look = FINALIZERS_PER_LOOK;
static size_t alarm_descriptor; // 0 if it has to be chosen anew.

// Half of the group's room is left for side tables and the rest of the program.
void tam_scarcity_ask_control_group(size_t bytes)
{
    static uint64_t asked_ns;
    static size_t asked_at_bytes;
    uint64_t now = tam_now_ns();
    if (bytes < GROUP_WORTHY_BYTES ||
        (now - asked_ns < GROUP_POLL_NS && bytes < asked_at_bytes + asked_at_bytes / 8))
        return;
    asked_ns = now;
    asked_at_bytes = bytes;
    size_t room = tam_os_memory_room();
    memory_ceiling = room == SIZE_MAX ? SIZE_MAX : bytes + room / 2;
}

size_t tam_scarcity_memory_ceiling(void)
{
    return memory_ceiling;
}

// Descriptors are handed out lowest first. So the alarm is a number halfway from those that the
// last collection left open to the limit, and it rings once that one is open too.
static bool descriptors_run_low(void)
{
    static size_t limit;
    if (!alarm_descriptor) {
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

// A small heap's budget is far more than its collections cost. That spares time, but must not make
// finalizers wait: where they are dense, a collection comes as soon as it has been earned.
static bool finalizers_are_dense(void)
{
    size_t weight = __atomic_load_n(&tam_bytes_per_finalizer, __ATOMIC_RELAXED);
    size_t spent = tam_schedule_spent();
    return weight && spent >= tam_schedule.pacer.earned &&
           (double)finalizers * (double)weight >= (double)tam_max(spent, 2 * TAM_MIB);
}

void tam_scarcity_note_finalizer(void)
{
    bool urgently = ++finalizers >= next_look && descriptors_run_low();
    if (!urgently && (finalizers % FINALIZERS_PER_LOOK || tam_cycle.phase != TAM_IDLE ||
                      !finalizers_are_dense()))
        return;
    tam_schedule_want_collection(urgently);
    tam_cache_interrupt();
}

void tam_scarcity_forget_finalizer(void)
{
    finalizers -= finalizers > 0;
}

void tam_scarcity_note_collection(void)
{
    finalizers = alarm_descriptor = 0;
    next_look = FINALIZERS_PER_LOOK;
}
