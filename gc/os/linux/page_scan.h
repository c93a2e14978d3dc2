// The PAGEMAP_SCAN request of Linux 6.7, from Documentation/admin-guide/mm/pagemap.rst.
// Distributions' headers are often older than their kernels.
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

struct tam_page_region {
    uint64_t start, end, categories;
};

struct tam_page_scan {
    uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
    uint64_t inverted, required, any_of, returned;
};

enum {
    TAM_SCAN_PROTECTS = 1,
    TAM_SCAN_ONLY_TRACKED = 2, // Without it, a scan of untracked memory reports nothing written.
};

enum { TAM_PAGE_IS_WRITTEN = 2, TAM_PAGE_IS_PRESENT = 8, TAM_PAGE_IS_SWAPPED = 16 };
enum { TAM_PAGE_IS_GUARD = 256 }; // From Linux 6.15. An older one refuses the request.

#define TAM_REQUEST_PAGE_SCAN _IOWR('f', 16, struct tam_page_scan)
