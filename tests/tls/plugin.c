#include "tests/support/batch.h"

void check_places(slot **places, size_t count, size_t slots)
{
    for (size_t i = 0; i < count; i++) {
        struct batch *batch = hold("the host's TLS", places[i], slots);
        collect();
        check_held(batch, places[i]);
        drop(places[i], slots);
        check_reclaimed(batch);
    }
}
