// Part of gc.h: the release of Boehm's interface that Tamis implements. Tamis's own is in tamis.h.
#ifndef GC_VERSION_H
#define GC_VERSION_H

#include "gc_config_macros.h"

GC_BEGIN_DECLS

#define GC_VERSION_MAJOR 8
#define GC_VERSION_MINOR 2
#define GC_VERSION_MICRO 12

// The same three numbers from the running library, a byte each: 0x08020c.
GC_API unsigned GC_get_version(void);

GC_END_DECLS

#endif
