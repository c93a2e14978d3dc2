// Threads, their own state, and errors. The collector is told about none of it.
#include "lisp.h"

#include <errno.h>

enum { STACK_MIB = 16, STACK_BYTES = STACK_MIB << 20, STACK_RESERVE = 1 << 20 };

_Thread_local struct context context;
const char *source_name = "lisp";

void raise_error(const char *message)
{
    context.error = message;
    longjmp(*context.handler, 1);
}

bool attempt(void (*function)(void *), void *argument)
{
    jmp_buf handler;
    jmp_buf *outer = context.handler;
    const struct call *call = context.call;
    context.handler = &handler;
    if (setjmp(handler) == 0) {
        function(argument);
        context.handler = outer;
        return true;
    }
    context.handler = outer;
    context.call = call;
    fflush(stdout);
    fprintf(stderr, "%s:%d: %s\n", source_name, context.line, context.error);
    return false;
}

void check_stack(void)
{
    if ((uintptr_t)__builtin_frame_address(0) < context.stack_limit)
        fail("recursion or nesting is too deep for a stack of %d MiB", STACK_MIB);
}

static void make_call(void *argument)
{
    struct thread *thread = argument;
    struct pair *call = thread->call;
    context.line = call->line;
    store(&thread->result, apply(call->car, call->cdr));
}

static void *run_thread(void *argument)
{
    struct thread *thread = argument;
    context.stack_limit = (uintptr_t)__builtin_frame_address(0) - STACK_BYTES + STACK_RESERVE;
    thread->failed = !attempt(make_call, thread);
    sem_post(&thread->finished);
    return NULL;
}

struct thread *spawn(value call)
{
    struct thread *thread = new_object(THREAD, sizeof *thread);
    thread->call = call;
    ((struct pair *)call)->line = context.line;
    sem_init(&thread->finished, 0, 0);

    pthread_t id;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_create(&id, &attributes, run_thread, thread);
    pthread_attr_destroy(&attributes);
    errno = error;
    return error ? NULL : thread;
}

// Any number of threads may wait, so each passes the news on.
void await(struct thread *thread)
{
    while (sem_wait(&thread->finished) != 0)
        continue; // A signal interrupted the wait.
    sem_post(&thread->finished);
}
