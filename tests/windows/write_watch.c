// Young collections learn from the write watch what the program, or the system on its behalf, has
// stored in old objects. They free young garbage all the same.
#include "places.h"

#include <tamis.h>

enum { OLD_SLOTS = 33 << 17, SPACING = OLD_SLOTS / HELD };

static slot *old;

static size_t young_collections(void)
{
    struct tamis_stats stats;
    tamis_get_stats(&stats);
    return stats.young_collections;
}

static void await_young_collections(void)
{
    size_t before = young_collections();
    for (int rounds = 0; young_collections() < before + 2; rounds++) {
        CHECK(rounds < 10000, "no young collection came");
        churn();
    }
}

static void store_directly(slot *to, void *pointer)
{
    *to = pointer;
}

static void store_by_system(slot *to, void *pointer)
{
    HANDLE in, out;
    DWORD bytes;
    CHECK(CreatePipe(&in, &out, NULL, 0) &&
              WriteFile(out, &pointer, sizeof pointer, &bytes, NULL) &&
              ReadFile(in, (void *)to, sizeof pointer, &bytes, NULL),
          "cannot read into the heap: error %lu", GetLastError());
    CloseHandle(in);
    CloseHandle(out);
}

static void check_stores(const char *where, void (*store)(slot *to, void *pointer))
{
    GC_gcollect();
    await_young_collections();
    struct batch *b = batch_new(where, HELD);
    struct batch *garbage = batch_new("young garbage", HELD);
    for (size_t i = 0; i < HELD; i++) {
        store(&old[i * SPACING], batch_object(b, i));
        batch_object(garbage, i);
    }
    scrub();
    await_young_collections();
    CHECK(batch_dead(garbage) > HELD / 2, "young garbage survived");
    for (size_t i = 0; i < HELD; i++) {
        check_object(b, i, old[i * SPACING]);
        old[i * SPACING] = NULL;
    }
    check_reclaimed(b);
}

int main(void)
{
    // Longer than one of the heap's reservations, so that it lies in two.
    old = GC_malloc(OLD_SLOTS * sizeof *old);
    CHECK(old, "no memory");
    // Or the budget, which grows with it, would make each collection wait for as much garbage.
    GC_set_free_space_divisor(100);
    check_stores("an old object", store_directly);
    check_stores("an old object that ReadFile has filled", store_by_system);
}
