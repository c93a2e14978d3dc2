// The kernel's record of written pages: asynchronous userfaultfd write protection, read back with
// the PAGEMAP_SCAN ioctl (Linux 6.7).
#pragma once

#include "gc/os/base.h"

// Does nothing if already open. Once the kernel has refused, it is not asked again.
bool tam_tracking_open(void);
void tam_tracking_close(void);

// The program may close or reuse the descriptors at any time. So ask this first, and keep its
// threads stopped until the last of the calls below.
bool tam_tracking_intact(void);

// Ranges are whole system pages.
bool tam_tracking_register(void *begin, size_t bytes);
bool tam_tracking_protect(void *begin, size_t bytes, bool protect);

// Reports the stretches that are not protected, or no longer.
bool tam_tracking_visit_written(const char *begin, const char *end,
                                void (*visit)(const char *begin, const char *end, void *context),
                                void *context);
