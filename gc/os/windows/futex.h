#pragma once

#include "gc/os/lock.h"

// Whether a lock has been seized, so that what it guards may be half changed.
extern bool tam_lock_was_seized;
