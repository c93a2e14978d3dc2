#include "roots/threads/linux/footprint.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "roots/threads/linux/calls/stub.h"
#include "roots/threads/linux/libc.h"

#include <sys/mman.h>
#include <sys/syscall.h>

// With fewer, the pages are not worth a system call each.
enum { MANY_THREADS = 64 };

// What the handler usually needs below the frame.
#define HANDLER_BYTES (3 * TAM_KIB / 2)
// A thread that has used no more than this cannot be on a coroutine's stack inside its own, with
// live frames below.
#define SHALLOW_BYTES (2 * TAM_KIB)
#define ROOMY_BYTES (64 * TAM_KIB)

static uintptr_t lowest_page(uintptr_t frame)
{
    return tam_align_down(frame - HANDLER_BYTES, tam_os_page_size());
}

// Only at its first stop: one that wakes touches the page again.
static bool is_one_of_many_idle(const struct tam_thread *thread, const ucontext_t *context)
{
    struct tam_stack_bounds stack;
    char *sp = tam_context_sp(context);
    return thread == tam_self && !thread->context && thread->idleness.sighting.status == TAM_SEEN &&
           __atomic_load_n(&tam_thread_count, __ATOMIC_RELAXED) >= MANY_THREADS &&
           context->uc_stack.ss_size == 0 && !tam_has_shadow_stack() &&
           tam_libc_find_stack(thread->handle, &stack) && stack.anonymous &&
           (size_t)(stack.high - sp) <= SHALLOW_BYTES && (size_t)(sp - stack.low) >= ROOMY_BYTES;
}

struct move {
    void (*handler)(ucontext_t *, void *);
    struct tam_thread *thread;
};

static void give_back_and_go_on(ucontext_t *context, void *data)
{
    struct move move = *(const struct move *)data;
    size_t page = tam_os_page_size();
    tam_syscall(SYS_madvise, lowest_page((uintptr_t)context) - page, page, MADV_DONTNEED);
    move.handler(context, move.thread);
}

void tam_run_in_small_footprint(struct tam_thread *thread, ucontext_t *context,
                                void (*handler)(ucontext_t *, void *))
{
    uintptr_t frame = (uintptr_t)context;
    size_t gain = is_one_of_many_idle(thread, context) ? tam_packing_gain(context) : 0;
    // The move is still below the stack pointer when it is read.
    if (gain >= TAM_KIB && lowest_page(frame + gain) > lowest_page(frame))
        tam_pack_signal_frame(context, give_back_and_go_on, &(struct move){handler, thread});
    handler(context, thread);
}
