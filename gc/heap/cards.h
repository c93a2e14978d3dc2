// Cards: a byte per page, set if its marked objects may point to unmarked ones.
//
// They are the one record of what marking has to look at again, in a young collection or in a
// concurrent one. Whoever knows of a change sets them: the kernel's write tracking, the program's
// write barrier, a change of attributes, a marker that has to leave an object for later.
//
// A card is set after the change and cleared before the rescan, so a change is never missed. That
// needs the rescan to see each mark that was made before the change, which another marker's plain
// store need not be until a pause. The kernel's cards are set before a pause anyway. A barrier's
// are set at any time, so each pause makes them ripe, and only ripe ones are rescanned.
#pragma once

#include "gc/heap/object.h"

#include <string.h>

enum { TAM_CARD_SET = 1, TAM_CARD_RIPE = 2 };

TAM_INLINE void tam_cards_set(size_t page, size_t end)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memset(tam_space.cards + page, 1, end - page);
}

// The address is in the space.
TAM_INLINE void tam_card_set(const void *address)
{
    __atomic_store_n(&tam_space.cards[tam_page_of(address)], 1, __ATOMIC_RELEASE);
}

TAM_INLINE void tam_cards_set_object(struct tam_object object)
{
    if (object.bytes)
        tam_cards_set(tam_page_of(object.begin), tam_object_end_page(object));
}

// Sets the cards of those pages in [page, end) that have their bit in a bitmap.
TAM_INLINE void tam_cards_set_within(enum tam_bitmap bitmap, size_t page, size_t end)
{
    TAM_FOR_EACH_RUN (bitmap, run, run_end, page, end)
        tam_cards_set(run, run_end);
}
