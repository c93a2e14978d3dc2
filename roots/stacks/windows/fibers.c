#include "roots/stacks/windows/fibers.h"

#include "gc/os/memory.h"
#include "gc/os/windows/api.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/threads/windows/keys.h"
#include "roots/windows/survey.h"

#define LARGEST_HEAP_SEGMENT (16 * TAM_MIB)

// The same on Windows and in Wine, as far as the context. GetFiberData relies on the first word.
struct fiber {
    void *parameter;
    void *unused;
    char *high;
    char *limit;
    char *allocation;
    CONTEXT context;
    tam_word rest[8]; // One of these leads to its FLS values.
};

// NULL unless this is the record of a fiber whose stack exists.
static struct tam_system_stack *stack_of(const struct fiber *fiber)
{
    struct tam_system_stack *stack = tam_system_stack_at(fiber->high);
    return stack && stack->high == fiber->high && stack->allocation == fiber->allocation ? stack
                                                                                         : NULL;
}

static void report_parameter(const struct tam_visit *visit, const struct fiber *fiber)
{
    tam_report(visit, TAM_ROOT_COROUTINE, &fiber->parameter, &fiber->parameter + 1);
}

void tam_fiber_report_running(const struct tam_visit *visit, const struct tam_thread *thread)
{
    const struct fiber *fiber = thread->block->frames.FiberData;
    if (tam_survey_may_be_block((uintptr_t)fiber))
        report_parameter(visit, fiber);
}

// A running fiber's registers count too: it may be in the middle of a switch.
static void report_record(const struct tam_visit *visit, const struct fiber *fiber,
                          struct tam_system_stack *stack)
{
    // The program has described this stack, and so has said what keeps its objects alive.
    if (tam_coroutine_at(stack->high))
        return;
    const CONTEXT *context = &fiber->context;
    report_parameter(visit, fiber);
    tam_report(visit, TAM_ROOT_COROUTINE, &context->Rax, &context->Rip);
    tam_report(visit, TAM_ROOT_COROUTINE, &context->Xmm6, &context->Xmm15 + 1);
    for (size_t i = 0; i < TAM_COUNT(fiber->rest); i++)
        if (tam_survey_covers(&fiber->rest[i], sizeof *fiber->rest))
            tam_keys_report_fiber_slots(visit, fiber->rest[i]);
    char *sp = (char *)context->Rsp;
    if (sp < stack->low || sp > stack->high)
        sp = stack->low;
    if (!stack->fiber_sp || sp < stack->fiber_sp)
        stack->fiber_sp = sp;
}

static void search_region(const struct tam_visit *visit, const struct tam_region *region)
{
    uintptr_t page_mask = tam_os_page_size() - 1;
    for (const char *at = region->begin; at + offsetof(struct fiber, rest) <= region->end;
         at += _Alignof(struct fiber)) {
        const struct fiber *fiber = (const void *)at;
        if (tam_likely((((uintptr_t)fiber->high | (uintptr_t)fiber->allocation) & page_mask) ||
                       fiber->allocation >= fiber->high))
            continue;
        struct tam_system_stack *stack = stack_of(fiber);
        if (stack)
            report_record(visit, fiber, stack);
    }
}

void tam_fibers_report_records(const struct tam_visit *visit, bool in_large_regions)
{
    for (size_t i = 0; i < tam_survey.regions.count; i++) {
        const struct tam_region *region = &tam_survey.regions.items[i];
        bool is_large = (size_t)(region->end - region->begin) > LARGEST_HEAP_SEGMENT;
        if (region->use == TAM_REGION_PRIVATE && is_large == in_large_regions)
            search_region(visit, region);
    }
}
