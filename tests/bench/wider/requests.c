// A thread for each request: thousands of short threads that read shared state, allocate objects
// of many sizes, and leave one result behind.
#include "../workloads/tree.h"

enum { REQUESTS = 8000, AT_ONCE = 8, SESSIONS = 2048, FIELDS = 600 };

static Tree *sessions[SESSIONS];
static uint64_t sums[AT_ONCE];

static void *serve(void *argument)
{
    uint64_t number = (uintptr_t)argument, seed = number + 1;
    void **fields = NULL;
    for (int i = 0; i < FIELDS; i++) {
        void **field = GC_MALLOC(sizeof(void *) * (1 + next_random(&seed) % 40));
        field[0] = fields;
        fields = field;
    }
    Tree **session = &sessions[number % SESSIONS];
    uint64_t sum = *session ? tree_count(*session) : 0;
    *session = tree_new(4 + (int)(seed % 5));
    for (; fields; fields = fields[0])
        sum++;
    sums[number % AT_ONCE] += sum;
    return NULL;
}

int main(void)
{
    GC_INIT();
    pthread_t threads[AT_ONCE];
    for (uintptr_t i = 0; i < REQUESTS + AT_ONCE; i++) {
        if (i >= AT_ONCE)
            pthread_join(threads[i % AT_ONCE], NULL);
        if (i < REQUESTS)
            pthread_create(&threads[i % AT_ONCE], NULL, serve, (void *)i);
    }
    uint64_t total = 0;
    for (int i = 0; i < AT_ONCE; i++)
        total += sums[i];
    return report(total);
}
