// Tamis's implementation of the interface of Boehm GC 8.2.
//
// Unless a contract says otherwise, any thread may make any call at any time, with no set-up, but
// not from a signal handler. "The lock" is the collector's one allocation lock. It is not
// recursive: code that runs with it held must not allocate or make a call that takes it.
#ifndef GC_H
#define GC_H

#include "gc_config_macros.h"
#include "gc_version.h"

#include "gc_collect.h"
#include "gc_debug.h"
#include "gc_finalize.h"
#include "gc_init.h"
#include "gc_macros.h"
#include "gc_malloc.h"
#include "gc_roots.h"
#include "gc_stats.h"
#include "gc_threads.h"
#include "gc_tuning.h"
#include "gc_win32_threads.h"

#ifdef GC_PTHREADS
#include "gc_pthread_redirects.h"
#endif

#endif
