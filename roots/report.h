// Handing ranges to the visitor.
#pragma once

#include "roots/roots.h"

// The visitor, and the origin of the ranges being reported. Small enough to copy and amend.
struct tam_visit {
    tam_root_visitor *visitor;
    void *context;
    int thread_id;
    const char *module;
    const void *owner;
    void *fake_stack; // AddressSanitizer's, if the thread has one.
};

typedef void tam_reporter(const struct tam_visit *visit, enum tam_root_sort sort, const void *begin,
                          const void *end);

// For memory that is sure to stay readable until the world resumes.
tam_reporter tam_report;
// The same for a stack or registers, along with the sanitizer's frames that they point to.
tam_reporter tam_report_frames;
// For memory that may be unreadable in places, or be unmapped before marking gets to it.
tam_reporter tam_report_copy;
// The same up to the first unreadable page. Returns how far it got.
const char *tam_report_readable(const struct tam_visit *visit, enum tam_root_sort sort,
                                const void *begin, const void *end);
// For a copy that the caller has made.
void tam_report_copied(const struct tam_visit *visit, enum tam_root_sort sort, const void *copy,
                       size_t bytes, const void *original);

// Passes on only those pages of anonymous memory that have ever been touched.
void tam_report_touched(tam_reporter *report, const struct tam_visit *visit,
                        enum tam_root_sort sort, char *begin, char *end);

// The same for memory of any sort: asks the kernel which parts of a large range are anonymous.
void tam_report_sparse(tam_reporter *report, const struct tam_visit *visit, enum tam_root_sort sort,
                       char *begin, char *end);

#ifdef _WIN32
#include "roots/windows/sanitizer.h"
#else
#include "roots/linux/sanitizer.h"
#endif

// NULL if it has gone with the thread that it belonged to.
void *tam_surviving_fake_stack(void *fake_stack);
