// The kernel's record of written pages. On Linux that is asynchronous userfaultfd write protection,
// read back with the PAGEMAP_SCAN ioctl (Linux 6.7). On Windows it is the write watch.
#pragma once

#include "gc/os/base.h"

// For the statistics.
extern TAM_HIDDEN const char tam_tracking_description[];

// Returns NULL, or why it failed. Once the kernel has refused, it is not asked again.
const char *tam_tracking_open(void);
void tam_tracking_close(void);

// The program may close or reuse the descriptors at any time. So ask this before a series of the
// calls below. If they go in the middle of one, the calls fail: no other sort of file knows them.
bool tam_tracking_intact(void);

// Ranges are whole system pages.
bool tam_tracking_register(void *begin, size_t bytes);
bool tam_tracking_unprotect(void *begin, size_t bytes);

typedef void tam_tracking_visitor(const char *begin, const char *end, void *context);

// Reports the stretches that are not protected, or no longer. If `protects`, each page is protected
// in the same step as it is found.
bool tam_tracking_visit_written(const char *begin, const char *end, bool protects,
                                tam_tracking_visitor *visit, void *context);
// The same for anonymous memory, less the pages that have never been touched. Protecting those
// would make them look touched in the page map. They show as written once they are.
bool tam_tracking_visit_written_sparsely(const char *begin, const char *end, bool protects,
                                         tam_tracking_visitor *visit, void *context);
