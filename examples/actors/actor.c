#include "actor.h"

#include <tamis.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 * 1024 };

struct queue {
    struct cell {
        struct cell *next;
        void *value;
    } * first, *last;
};

struct actor {
    behaviour *run;
    tamis_stack *stack; // Owned by this object.
    ucontext_t context;
    ucontext_t *worker; // Where it goes when it parks.
    struct queue mailbox;
    bool waiting;
    bool finished;
};

// One lock guards all queues, which keeps the example short.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static pthread_cond_t quiet = PTHREAD_COND_INITIALIZER;
static struct queue ready;
static size_t busy; // Actors that are ready or running.
static size_t migration_count;

// getcontext in spawn would give an actor its creator's registers, and so keep objects alive.
static ucontext_t blank_context;
static _Thread_local struct actor *running;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "actors: cannot get %s\n", what);
        exit(EXIT_FAILURE);
    }
}

void *allocate(size_t bytes)
{
    void *object = GC_MALLOC(bytes);
    require(object, "memory");
    return object;
}

static void put(struct queue *queue, void *value)
{
    struct cell *cell = allocate(sizeof *cell);
    cell->value = value;
    *(queue->first ? &queue->last->next : &queue->first) = cell;
    queue->last = cell;
}

static void *take(struct queue *queue)
{
    struct cell *cell = queue->first;
    void *value = cell->value;
    queue->first = cell->next;
    if (!queue->first)
        queue->last = NULL;
    // Or one stale pointer to this cell would keep every later one alive.
    *cell = (struct cell){0};
    return value;
}

static void make_ready(struct actor *actor)
{
    actor->waiting = false;
    busy++;
    put(&ready, actor);
    pthread_cond_signal(&work);
}

static void swap(void *from, void *to)
{
    swapcontext(from, to);
}

static void park(struct actor *self)
{
    tamis_stack_switch(NULL, swap, &self->context, self->worker);
}

static void begin(void)
{
    struct actor *self = running;
    self->run(self);
    self->finished = true;
    park(self);
}

struct actor *spawn(behaviour *run)
{
    struct actor *actor = allocate(sizeof *actor);
    actor->run = run;
    actor->stack = tamis_stack_new(STACK_BYTES, actor);
    require(actor->stack, "a stack");
    actor->context = blank_context;
    actor->context.uc_stack.ss_sp = tamis_stack_base(actor->stack);
    actor->context.uc_stack.ss_size = tamis_stack_size(actor->stack);
    makecontext(&actor->context, begin, 0);
    pthread_mutex_lock(&lock);
    make_ready(actor);
    pthread_mutex_unlock(&lock);
    return actor;
}

void send(struct actor *to, void *value)
{
    pthread_mutex_lock(&lock);
    put(&to->mailbox, value);
    if (to->waiting)
        make_ready(to);
    pthread_mutex_unlock(&lock);
}

void *receive(struct actor *self)
{
    pthread_mutex_lock(&lock);
    while (!self->mailbox.first) {
        pthread_mutex_unlock(&lock);
        park(self);
        pthread_mutex_lock(&lock);
    }
    void *value = take(&self->mailbox);
    pthread_mutex_unlock(&lock);
    return value;
}

// Called with the lock held. Its own frame, so that an idle worker has no pointer to an actor.
static __attribute__((noinline)) void run_next(ucontext_t *worker)
{
    struct actor *actor = running = take(&ready);
    migration_count += actor->worker && actor->worker != worker;
    actor->worker = worker;
    pthread_mutex_unlock(&lock);
    tamis_stack_switch(actor->stack, swap, worker, &actor->context);
    running = NULL;

    // Only now that it has left its stack may another worker have it.
    if (actor->finished)
        tamis_stack_free(actor->stack);
    pthread_mutex_lock(&lock);
    actor->waiting = !actor->finished;
    if (actor->waiting && actor->mailbox.first)
        make_ready(actor);
    if (--busy == 0)
        pthread_cond_broadcast(&quiet);
}

static void *run_worker(void *context)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!ready.first)
            pthread_cond_wait(&work, &lock);
        run_next(context);
    }
    return NULL;
}

static void start_worker(void)
{
    pthread_t thread;
    ucontext_t *context = malloc(sizeof *context);
    require(context && pthread_create(&thread, NULL, run_worker, context) == 0, "a thread");
}

void start_workers(int count)
{
    getcontext(&blank_context);
    while (count-- > 0)
        start_worker();
}

void await_quiet(void)
{
    pthread_mutex_lock(&lock);
    while (busy > 0)
        pthread_cond_wait(&quiet, &lock);
    pthread_mutex_unlock(&lock);
}

size_t migrations(void)
{
    return migration_count;
}
