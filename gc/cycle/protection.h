// Write protection outside concurrent marking. Needs the collector lock, and not the heap lock.
//
// A young collection skips a page only if it was protected before the page was last scanned. So old
// pages are protected just before a pause that young collections may follow. After each sweep, all
// other protection is lifted, which is cheaper than a fault for each page.
#pragma once

#include "gc/os/base.h"

// Once the next collection has been planned.
void tam_protection_begin(void);

// Each step takes at most a few tenths of a millisecond.
bool tam_protection_is_being_lifted(void);
void tam_protection_lift_step(void);
// For a collection that is due, and is to be done in one pause. Returns true once that may begin.
bool tam_protection_prepare_step(void);

// Whether the collection that is under way, or has just ended, was prepared for in that way.
bool tam_protection_was_prepared(void);
