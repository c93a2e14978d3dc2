// What Tamis adds to the interface of <gc.h>, one header per topic.
#ifndef TAMIS_H
#define TAMIS_H

#define TAMIS_VERSION_MAJOR 0
#define TAMIS_VERSION_MINOR 2
#define TAMIS_VERSION_MICRO 0

#include "gc/gc.h"
#include "gc/tamis_alloc.h"
#include "gc/tamis_block.h"
#include "gc/tamis_coroutine.h"
#include "gc/tamis_inspect.h"
#include "gc/tamis_memory.h"
#include "gc/tamis_pauses.h"
#include "gc/tamis_pool.h"
#include "gc/tamis_threads.h"
#include "gc/tamis_weak.h"

#endif
