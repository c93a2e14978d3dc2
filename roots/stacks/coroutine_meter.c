// Stacks are measured in turn, and the process's page faults pay for it: a stack cannot have grown
// without them, and each costs several times the measuring that it buys. So what goes uncounted is
// at most about a page for each stack, and a program whose stacks do not grow pays nothing.
#include "roots/stacks/coroutine_meter.h"

#include "gc/os/memory.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/stacks/coroutine_memory.h"
#include "roots/stacks/mappings.h"

// A fault pays for measuring this much address space, or one smaller stack.
#define BYTES_PER_FAULT TAM_MIB
// The stacks that may be allocated between two measurements, and the most work for one.
#define BYTES_PER_MEASUREMENT (2 * TAM_MIB)
enum { MOST_FAULTS_SPENT = 1024 };

void (*tam_coroutine_refund)(size_t bytes);

static size_t bytes_since_measurement;
static uint64_t faults_spent;
static uintptr_t next_address;

static size_t touched_bytes(const struct tamis_stack *stack)
{
    if (!tam_touched_pages_are_known()) {
        const char *sp = __atomic_load_n(&stack->parked.sp, __ATOMIC_RELAXED);
        return sp ? tam_align_up((size_t)(stack->high - sp), tam_os_page_size()) : 0;
    }
    size_t bytes = 0;
    for (char *begin = stack->low, *end; begin < stack->high; begin = end) {
        end = tam_next_touched_pages(&begin, stack->high);
        bytes += (size_t)(end - begin);
    }
    return bytes;
}

// Returns how much the charge has risen.
static size_t measure(struct tamis_stack *stack)
{
    size_t rise = tam_saturating_sub(touched_bytes(stack), stack->charged_bytes);
    stack->charged_bytes += rise;
    return rise;
}

static size_t measure_in_turn(size_t faults)
{
    size_t rise = 0;
    struct tamis_stack *stack = tam_coroutine_from((const void *)next_address);
    for (const struct tamis_stack *first = NULL; faults > 0; stack = tam_coroutine_after(stack)) {
        if (!stack)
            stack = tam_coroutine_from(NULL);
        if (stack == first)
            break;
        first = first ? first : stack;
        size_t cost = 1;
        if (stack->ours && stack->owner) {
            rise += measure(stack);
            cost += (size_t)(stack->high - stack->low) / BYTES_PER_FAULT;
        }
        faults = tam_saturating_sub(faults, cost);
        next_address = stack->in_index.begin + 1;
    }
    tam_mappings_forget();
    return rise;
}

size_t tam_coroutines_measure(size_t new_stack_bytes)
{
    bytes_since_measurement += tam_max(new_stack_bytes, TAM_SMALLEST_STACK);
    if (bytes_since_measurement < BYTES_PER_MEASUREMENT)
        return 0;
    bytes_since_measurement = 0;
    uint64_t faults;
    if (!tam_count_page_faults(&faults))
        return measure_in_turn(MOST_FAULTS_SPENT);
    // The count starts again in a forked child.
    size_t unspent = faults >= faults_spent ? faults - faults_spent : faults;
    faults_spent = faults;
    return measure_in_turn(tam_min(unspent, MOST_FAULTS_SPENT));
}

void tam_coroutine_cancel_charge(struct tamis_stack *stack)
{
    if (stack->charged_bytes)
        tam_coroutine_refund(stack->charged_bytes);
    stack->charged_bytes = 0;
}
