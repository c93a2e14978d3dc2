#include "gc/weak/toggles.h"

#include "gc/mark/mark.h"

struct toggle {
    void *object;
    GC_ToggleRefStatus status;
};

GC_toggleref_func tam_toggles_callback;

static TAM_VECTOR(struct toggle) toggles;

bool tam_toggles_add(void *object, bool strong)
{
    return tam_vector_push(
        &toggles, (struct toggle){object, strong ? GC_TOGGLE_REF_STRONG : GC_TOGGLE_REF_WEAK});
}

void tam_toggles_ask(void)
{
    for (size_t i = 0; tam_toggles_callback && i < toggles.count; i++)
        if (toggles.items[i].status != GC_TOGGLE_REF_DROP)
            toggles.items[i].status = tam_toggles_callback(toggles.items[i].object);
}

void tam_toggles_mark_strong(void)
{
    for (size_t i = 0; i < toggles.count; i++)
        if (toggles.items[i].status == GC_TOGGLE_REF_STRONG)
            tam_mark_pointer(toggles.items[i].object);
}

void tam_toggles_drop_dead(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < toggles.count; i++)
        if (toggles.items[i].status != GC_TOGGLE_REF_DROP && tam_survives(toggles.items[i].object))
            toggles.items[kept++] = toggles.items[i];
    toggles.count = kept;
    tam_vector_trim(&toggles);
}
