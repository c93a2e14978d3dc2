#include "roots/stacks/coroutine_audit.h"

#include "roots/stacks/mappings.h"
#include "roots/threads/activity.h"

bool tam_coroutines_are_audited;

// Which of its parkings the calling thread's previous stack was left in.
static _Thread_local uint64_t left_parking;

// Zeros are left out, since a page may be touched by being read.
static void add_to_digest(const struct tam_root *root, void *digest)
{
    for (const tam_word *word = root->begin; word < (const tam_word *)root->end; word++)
        if (*word)
            *(uint64_t *)digest = tam_digest_word(*(uint64_t *)digest, *word);
}

static uint64_t digest_below(const struct tamis_stack *stack, char *sp)
{
    uint64_t digest = 0;
    tam_report_touched(tam_report,
                       &(struct tam_visit){.visitor = add_to_digest, .context = &digest},
                       TAM_ROOT_COROUTINE, stack->low, sp);
    return digest;
}

// Another thread may be resuming the stack. But then it parks again, or is found running.
void tam_coroutine_audit_departure(struct tam_thread *self)
{
    struct tamis_stack *stack = self->previous_coroutine;
    uint64_t parking = left_parking;
    left_parking = 0;
    if (!stack || !parking || !tam_try_lock(&tam_collector_lock))
        return;
    char *sp = __atomic_load_n(&stack->parked.sp, __ATOMIC_RELAXED);
    if (__atomic_load_n(&stack->audit.parking, __ATOMIC_RELAXED) == parking &&
        tam_coroutine_contains(stack, sp) && !tam_coroutine_contains(stack, tam_stack_pointer())) {
        stack->audit.digest = digest_below(stack, sp);
        stack->audit.digested_parking = parking;
        tam_mappings_forget();
    }
    tam_unlock(&tam_collector_lock);
}

void tam_coroutine_audit_switch(struct tam_thread *self, struct tamis_stack *from)
{
    static uint64_t parkings;
    tam_coroutine_audit_departure(self);
    if (!from)
        return;
    left_parking = __atomic_add_fetch(&parkings, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&from->audit.parking, left_parking, __ATOMIC_RELAXED);
}

bool tam_coroutine_passes_audit(const struct tamis_stack *stack)
{
    if (!stack->audit.parking || stack->audit.digested_parking != stack->audit.parking ||
        stack->audit.digest == digest_below(stack, stack->parked.sp))
        return true;
    tam_complain("verify: the stack at %p was written below its frames while parked; if it was "
                 "resumed and left again, one of the two must go through tamis_stack_switch",
                 (void *)stack->low);
    return false;
}
