// The leak check's unwinder against libgcc's, over random chains of every sort of frame.
#include "gc/inspect/linux/lost/stacks.h"

#include <alloca.h>
#include <criterion/criterion.h>
#include <pthread.h>
#include <unwind.h>

TestSuite(stacks, .timeout = 120);

enum { DEPTH = 12, LONGEST_CHAIN = 16, ROUNDS = 5000, THREADS = 3 };

#define OUTLINE __attribute__((noinline)) static
#define NO_TAIL_CALL(memory) __asm__ volatile("" : : "r"(memory) : "memory")

struct trace {
    uintptr_t first; // The return address to start from.
    size_t depth;
    tam_frame frames[DEPTH];
};

static size_t mismatches;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct trace *trace = argument;
    uintptr_t address = _Unwind_GetIP(context);
    if (address && (trace->depth || address == trace->first))
        trace->frames[trace->depth++] = tam_frame_in(tam_known_module_at(address - 1), address - 1);
    return trace->depth < DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

OUTLINE uint32_t compare(void)
{
    uint32_t number = tam_stack_number(__builtin_frame_address(0));
    tam_frame frames[TAM_MOST_STACK_FRAMES];
    size_t depth = tam_stack_frames(number, frames);
    struct trace trace = {.first = (uintptr_t)__builtin_return_address(0)};
    _Unwind_Backtrace(add_frame, &trace);
    if (depth < 2 || depth != trace.depth ||
        memcmp(frames, trace.frames, depth * sizeof *frames) != 0)
        __atomic_add_fetch(&mismatches, 1, __ATOMIC_RELAXED);
    return number;
}

// Two bits of `choices` pick each frame.
static uint32_t go_on(uint64_t choices, int left);

OUTLINE uint32_t small_frame(uint64_t choices, int left)
{
    uint32_t number = go_on(choices, left);
    NO_TAIL_CALL(&number);
    return number;
}

OUTLINE uint32_t large_frame(uint64_t choices, int left)
{
    char locals[9000];
    NO_TAIL_CALL(locals);
    uint32_t number = go_on(choices, left);
    NO_TAIL_CALL(locals);
    return number;
}

// This one needs a frame pointer, and its size differs from call to call.
OUTLINE uint32_t growing_frame(uint64_t choices, int left)
{
    char *locals = alloca(16 + choices % 3 * 16);
    NO_TAIL_CALL(locals);
    uint32_t number = go_on(choices, left);
    NO_TAIL_CALL(locals);
    return number;
}

OUTLINE uint32_t aligned_frame(uint64_t choices, int left)
{
    _Alignas(128) char locals[8];
    NO_TAIL_CALL(locals);
    uint32_t number = go_on(choices, left);
    NO_TAIL_CALL(locals);
    return number;
}

static uint32_t go_on(uint64_t choices, int left)
{
    static uint32_t (*const volatile sorts[])(uint64_t, int) = {small_frame, large_frame,
                                                                growing_frame, aligned_frame};
    return left ? sorts[choices % 4](choices / 4, left - 1) : compare();
}

static void *run_chains(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    for (int i = 0; i < ROUNDS; i++)
        small_frame(tam_random(&state), i % LONGEST_CHAIN);
    return NULL;
}

Test(stacks, are_those_that_libgcc_finds)
{
    tam_stacks_set_depth(DEPTH);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_chains, (void *)(i % 2)), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cr_assert_eq(mismatches, 0);
    cr_assert_gt(tam_stacks_count(), 1000);
}

Test(stacks, are_unwound_only_once)
{
    tam_stacks_set_depth(DEPTH);
    size_t counts[2];
    for (volatile size_t i = 0; i < 2; i++) {
        run_chains(NULL);
        counts[i] = tam_stacks_count();
    }
    cr_assert_eq(counts[0], counts[1], "%zu stacks became %zu", counts[0], counts[1]);
}
