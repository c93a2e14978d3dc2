// The retention report: which roots keep how many bytes, and by what way they typically keep the
// objects of each large allocation site. One walk over the heap gives all of it.
#pragma once

#include "gc/inspect/linux/samples.h"
#include "gc/inspect/path.h"

enum { TAM_LISTED_ROOTS = 20, TAM_LISTED_SITES = 10 };

struct tam_amount {
    size_t objects;
    size_t bytes;
};

// What the walk found, in a form that outlasts the stop. Both lists have the largest first.
struct tam_retention {
    struct tam_amount live;

    size_t root_count; // Those that are not listed included.
    struct tam_listed_root {
        struct tam_holder holder;
        struct tam_holder_style style;
        struct tam_amount kept;
    } roots[TAM_LISTED_ROOTS];

    size_t sampled_bytes; // The sum of the estimates for all sites.
    size_t site_count;
    struct tam_listed_site {
        struct tam_amount estimate;
        size_t depth;
        tam_frame frames[TAM_SITE_FRAMES];
        size_t percent_by_root; // How much of it the path's root keeps.
        struct tam_path path;
    } sites[TAM_LISTED_SITES];
};

// Both need tam_naming_lock, and no other.

// Stops the threads and walks the heap, which also brings the profile up to date. Adds the report
// to `text`, unless that is NULL. False if the heap cannot be searched.
bool tam_retention_survey(struct tam_buffer *text);

void tam_retention_print(struct tam_buffer *text, const struct tam_retention *retention);
