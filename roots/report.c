#include "roots/report.h"

#include "gc/os/memory.h"
#include "roots/stacks/mappings.h"
#include "roots/stacks/peek.h"

#define PIECE_BYTES (32 * TAM_KIB)
// A smaller range is scanned in less time than it takes to ask the kernel about it.
enum { LARGE_RANGE_BYTES = 128 * 1024 };

void *tam_surviving_fake_stack(void *fake_stack)
{
    return fake_stack && tam_is_readable(fake_stack) ? fake_stack : NULL;
}

static void deliver(const struct tam_visit *visit, enum tam_root_sort sort, const void *begin,
                    const void *end, const void *copied_from)
{
    if (begin < end)
        visit->visitor(&(struct tam_root){begin, end, copied_from, visit->owner, sort,
                                          visit->thread_id, visit->module},
                       visit->context);
}

static void report_fake_frames(const struct tam_visit *visit, enum tam_root_sort sort,
                               const void *begin, const void *end)
{
    if (tam_likely(!visit->fake_stack))
        return;
    void *const *word = (void *const *)tam_align_up((uintptr_t)begin, sizeof *word);
    void *latest = NULL;
    for (; word + 1 <= (void *const *)end; word++) {
        void *frame;
        void *frame_end;
        if (tam_find_fake_frame(visit->fake_stack, *word, &frame, &frame_end) && frame != latest) {
            deliver(visit, sort, frame, frame_end, NULL);
            latest = frame;
        }
    }
}

void tam_report(const struct tam_visit *visit, enum tam_root_sort sort, const void *begin,
                const void *end)
{
    deliver(visit, sort, begin, end, NULL);
}

void tam_report_frames(const struct tam_visit *visit, enum tam_root_sort sort, const void *begin,
                       const void *end)
{
    deliver(visit, sort, begin, end, NULL);
    report_fake_frames(visit, sort, begin, end);
}

const char *tam_report_readable(const struct tam_visit *visit, enum tam_root_sort sort,
                                const void *begin, const void *end)
{
    tam_word copy[PIECE_BYTES / sizeof(tam_word)];
    const char *at = (const char *)tam_align_up((uintptr_t)begin, sizeof *copy);
    const char *limit = (const char *)tam_align_down((uintptr_t)end, sizeof *copy);
    while (at < limit) {
        size_t wanted = tam_min((size_t)(limit - at), sizeof copy);
        size_t bytes = tam_peek_some(copy, at, wanted);
        tam_report_copied(visit, sort, copy, bytes, at);
        report_fake_frames(visit, sort, copy, (char *)copy + bytes);
        at += bytes;
        if (bytes < wanted)
            return at;
    }
    return end;
}

void tam_report_copy(const struct tam_visit *visit, enum tam_root_sort sort, const void *begin,
                     const void *end)
{
    while (begin < end && (begin = tam_report_readable(visit, sort, begin, end)) < end)
        begin = (const char *)tam_align_up((uintptr_t)begin + 1, tam_os_page_size());
}

void tam_report_copied(const struct tam_visit *visit, enum tam_root_sort sort, const void *copy,
                       size_t bytes, const void *original)
{
    deliver(visit, sort, copy, (const char *)copy + bytes, original);
}

void tam_report_touched(tam_reporter *report, const struct tam_visit *visit,
                        enum tam_root_sort sort, char *begin, char *end)
{
    while (begin < end) {
        char *run_end = tam_next_touched_pages(&begin, end);
        report(visit, sort, begin, run_end);
        begin = run_end;
    }
}

void tam_report_sparse(tam_reporter *report, const struct tam_visit *visit, enum tam_root_sort sort,
                       char *begin, char *end)
{
    struct tam_mapping mapping;
    while (end - begin >= LARGE_RANGE_BYTES && tam_mapping_above(begin, &mapping) &&
           mapping.begin <= begin) {
        char *part_end = mapping.end < end ? mapping.end : end;
        if (mapping.inode)
            report(visit, sort, begin, part_end);
        else
            tam_report_touched(report, visit, sort, begin, part_end);
        begin = part_end;
    }
    report(visit, sort, begin, end);
}
