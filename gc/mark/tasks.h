// The work that does not fit the marking loops: long objects in slices, and pages to rescan.
#pragma once

#include "gc/mark/marker.h"

// Does some of it, and pushes the rest.
void tam_task_run(struct tam_marker *marker, tam_grey grey);

// Sets the cards of whatever the work would have scanned, so that it can be dropped.
void tam_task_defer(tam_grey grey);

// If set, this is told of each page just before it is rescanned.
extern TAM_HIDDEN void (*tam_on_rescan)(size_t page);

// The value of the cards that a pass rescans. Changes only in a pause: see gc/heap/cards.h.
extern TAM_HIDDEN uint8_t tam_due_card;
