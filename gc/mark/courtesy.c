#include "gc/mark/courtesy.h"

#include "gc/mark/marker.h"
#include "gc/os/system.h"

enum {
    YIELDS_BEFORE_NAPS = 64,
    NAP_NS = 20000, // Which the kernel's usual slack makes 70 us.
};

#define HELPER_TURN_NS (TAM_NS_PER_MS / 5)

// Atomic.
static int program_processor __attribute__((aligned(64))) = -1;

static _Thread_local uint64_t looked_ns;
static _Thread_local bool is_in_the_way;

void tam_note_processor(void)
{
    if (tam_my_marker && !tam_my_marker->is_leader)
        return;
    int processor = tam_os_processor();
    if (processor != __atomic_load_n(&program_processor, __ATOMIC_RELAXED))
        __atomic_store_n(&program_processor, processor, __ATOMIC_RELAXED);
}

bool tam_is_in_the_way(uint64_t now_ns)
{
    if (is_in_the_way || now_ns < looked_ns + HELPER_TURN_NS)
        return is_in_the_way;
    looked_ns = now_ns;
    int processor = __atomic_load_n(&program_processor, __ATOMIC_RELAXED);
    return is_in_the_way = processor >= 0 && processor == tam_os_processor();
}

void tam_make_way(void)
{
    if (!tam_is_in_the_way(tam_now_ns()))
        return;
    tam_sleep(NAP_NS);
    looked_ns = tam_now_ns();
    is_in_the_way = false;
}

// The thread waited for may have lost its processor to this one, and with a real-time policy gets
// it back only if this one sleeps. Or it is on a long chain, and spinning is a waste.
void tam_wait_a_moment(unsigned *spins)
{
    if (++*spins % 64)
        tam_cpu_relax();
    else if (*spins < 64 * YIELDS_BEFORE_NAPS)
        tam_os_yield();
    else
        tam_sleep(NAP_NS);
}
