#include "gc/weak/weak.h"

#include "gc/mark/mark.h"
#include "gc/weak/disclaim.h"
#include "gc/weak/ephemerons.h"
#include "gc/weak/finalizers.h"
#include "gc/weak/links.h"
#include "gc/weak/toggles.h"

void tam_weak_prepare(void)
{
    tam_toggles_ask();
}

void tam_weak_mark_roots(bool young)
{
    tam_finalizers_mark_roots(young);
    tam_toggles_mark_strong();
}

void tam_weak_mark_ephemerons(void)
{
    tam_ephemerons_watch();
}

void tam_weak_settle(bool young)
{
    tam_links_clear_dead(&tam_short_links, young);
    tam_ephemerons_clear_dead();
    tam_finalizers_enqueue_dead(young);

    // Only now is it known what finalizers can bring back.
    tam_links_clear_dead(&tam_long_links, young);
    tam_toggles_drop_dead();
    tam_disclaim_gather_dead();

    tam_links_drop_unused(&tam_short_links, young);
    tam_links_drop_unused(&tam_long_links, young);
    tam_ephemerons_drop_unused();
}

void tam_weak_finish(void)
{
    tam_finalizers_announce();
    tam_disclaim_run(tam_weak_forget);
}

void tam_weak_forget(struct tam_object object)
{
    tam_finalizers_forget(object);
    tam_links_forget_within(&tam_short_links, object);
    tam_links_forget_within(&tam_long_links, object);
    tam_ephemerons_forget(object);
}

size_t tam_weak_bytes(void)
{
    return tam_table_bytes(&tam_short_links) + tam_table_bytes(&tam_long_links) +
           tam_finalizers_bytes();
}
