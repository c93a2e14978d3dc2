// Finalizers.
#include "gc/api/accessors.h"
#include "gc/cycle/scarcity.h"
#include "gc/cycle/schedule.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/weak/finalizers.h"

#include <gc/javaxfc.h>

static unsigned most_invoked; // In one call. 0 for no limit.

// An entry and a place in the queue. The object counts again, as it outlives its death by a cycle.
static size_t weight_of(const void *object)
{
    return 64 + tam_object_at(object).bytes;
}

static void register_finalizer(void *object, struct tam_finalizer finalizer, enum tam_order order,
                               GC_finalization_proc *old_function, void **old_data)
{
    if (GC_find_leak)
        finalizer.function = NULL;
    bool wanted = finalizer.function;
    TAM_LOCK_SCOPE();
    if (!tam_finalizers_swap(object, order, &finalizer)) {
        tam_warn("out of memory: no finalizer was registered for %#" PRIxPTR, object);
        return;
    }
    if (!finalizer.function && wanted) {
        tam_schedule_spend_on_tables(weight_of(object));
        tam_scarcity_note_finalizer();
    } else if (finalizer.function && !wanted) {
        tam_schedule_refund_tables(weight_of(object));
        tam_scarcity_forget_finalizer();
    }
    if (old_function)
        *old_function = finalizer.function;
    if (old_data)
        *old_data = finalizer.data;
}

#define REGISTRAR(name, order)                                                                     \
    void name(void *object, GC_finalization_proc function, void *data,                             \
              GC_finalization_proc *old_function, void **old_data)                                 \
    {                                                                                              \
        register_finalizer(object, (struct tam_finalizer){function, data}, order, old_function,    \
                           old_data);                                                              \
    }

REGISTRAR(GC_register_finalizer, TAM_ORDER_STRICT)
REGISTRAR(GC_register_finalizer_ignore_self, TAM_ORDER_IGNORE_SELF)
REGISTRAR(GC_register_finalizer_no_order, TAM_ORDER_NONE)
REGISTRAR(GC_register_finalizer_unreachable, TAM_ORDER_LAST)

int GC_should_invoke_finalizers(void)
{
    return tam_finalizers_ready() > 0;
}

int GC_invoke_finalizers(void)
{
    unsigned most = __atomic_load_n(&most_invoked, __ATOMIC_RELAXED);
    return (int)tam_finalizers_run(most ? most : SIZE_MAX);
}

static bool enqueue_all(void)
{
    TAM_LOCK_SCOPE();
    return tam_finalizers_enqueue_all();
}

void GC_finalize_all(void)
{
    GC_set_interrupt_finalizers(0);
    do
        tam_finalizers_run(SIZE_MAX);
    while (enqueue_all());
}

TAM_ACCESSORS(GC_word, allocd_bytes_per_finalizer, tam_bytes_per_finalizer)
TAM_ACCESSORS(unsigned, interrupt_finalizers, most_invoked)
TAM_ACCESSORS(int, finalize_on_demand, GC_finalize_on_demand)
TAM_ACCESSORS(GC_finalizer_notifier_proc, finalizer_notifier, GC_finalizer_notifier)
TAM_LOCKED_ACCESSORS(GC_await_finalize_proc, await_finalize_proc, tam_finalizers_await)
