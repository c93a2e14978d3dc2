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

#define TAM_REQUEST_PAGE_SCAN _IOWR('f', 16, struct tam_page_scan)
