#include "gc/weak/weak.h"

#include "gc/mark/mark.h"
#include "gc/os/system.h"
#include "gc/weak/disclaim.h"
#include "gc/weak/ephemerons.h"
#include "gc/weak/finalizers.h"
#include "gc/weak/links.h"
#include "gc/weak/places.h"
#include "gc/weak/toggles.h"

enum {
    FEW_ENTRIES = 2048, // A pause takes some tens of microseconds over this many.
    MOST_PASSES = 3,
};

// Ephemerons come first, since settling them marks more.
static struct presettling {
    struct tam_table *table;
    bool (*sure)(void *entry);
    size_t passes;
    size_t left; // Of this pass.
} tables[] = {
    {.table = &tam_ephemerons, .sure = tam_ephemerons_presettle},
    {.table = &tam_finalizables, .sure = tam_finalizers_presettle},
    {.table = &tam_short_links, .sure = tam_links_presettle},
    {.table = &tam_long_links, .sure = tam_links_presettle},
};

void tam_weak_begin(bool young)
{
    for (struct presettling *each = tables; each < tables + TAM_COUNT(tables); each++) {
        each->passes = each->left = 0;
        if (!young)
            each->table->settled = 0;
    }
}

static bool start_pass(struct presettling *each)
{
    size_t unsettled = tam_table_unsettled(each->table);
    if (unsettled <= FEW_ENTRIES || each->passes == MOST_PASSES ||
        !tam_table_is_worth_presettling(each->table, each->sure))
        return false;
    each->passes++;
    each->left = unsettled;
    return true;
}

bool tam_weak_presettle(uint64_t deadline_ns)
{
    tam_assert_held(&tam_collector_lock);
    for (struct presettling *each = tables; each < tables + TAM_COUNT(tables); each++) {
        if (!each->left && !start_pass(each))
            continue;
        do {
            size_t count = tam_min(each->left, FEW_ENTRIES);
            tam_table_presettle(each->table, count, each->sure);
            each->left -= count;
        } while (each->left && tam_now_ns() < deadline_ns);
        return false;
    }
    return true;
}

size_t tam_weak_unsettled(void)
{
    size_t count = 0;
    for (const struct presettling *each = tables; each < tables + TAM_COUNT(tables); each++)
        count += tam_table_unsettled(each->table);
    return count;
}

void tam_weak_prepare(void)
{
    tam_toggles_ask();
}

void tam_weak_mark_roots(void)
{
    tam_finalizers_mark_roots(true);
    tam_toggles_mark_strong();
}

void tam_weak_mark_ephemerons(void)
{
    tam_ephemerons_await();
}

void tam_weak_settle(void)
{
    tam_links_clear_dead(&tam_short_links);
    tam_ephemerons_clear_dead();
    tam_finalizers_enqueue_dead();

    // Only now is it known what finalizers can bring back.
    tam_links_clear_dead(&tam_long_links);
    tam_toggles_drop_dead();
    tam_disclaim_gather_dead();

    tam_links_drop_unused(&tam_short_links);
    tam_links_drop_unused(&tam_long_links);
    tam_ephemerons_drop_unused();
}

static void forget_granule(char *granule)
{
    for (void **word = (void **)granule; word < (void **)(granule + TAM_GRANULE); word++) {
        tam_finalizers_forget(word);
        tam_links_remove(&tam_short_links, word);
        tam_links_remove(&tam_long_links, word);
    }
    tam_ephemerons_forget(granule);
}

void tam_weak_forget(struct tam_object object)
{
    tam_places_take(object, forget_granule);
}

size_t tam_weak_bytes(void)
{
    return tam_table_bytes(&tam_short_links) + tam_table_bytes(&tam_long_links) +
           tam_finalizers_bytes();
}

bool tam_weak_in_use(void)
{
    return tam_weak_bytes() || tam_table_count(&tam_ephemerons) || tam_toggles_callback ||
           tam_disclaim_in_use;
}
