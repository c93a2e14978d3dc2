// Random delays where one thread hands work to another, so that tests meet rare orders of events.
#pragma once

#include "gc/os/base.h"

// From TAMIS_TEST_DELAYS. 0 for none. Only builds with assertions heed it.
extern TAM_HIDDEN size_t tam_delay_seed;

void tam_delay_at_random(void);

TAM_INLINE void tam_hand_over_point(void)
{
    if (TAM_ASSERTIONS && tam_delay_seed)
        tam_delay_at_random();
}
