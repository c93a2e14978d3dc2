// The retention report in words.
#include "gc/inspect/linux/retention.h"

#include "gc/cycle/events.h"

#include <string.h>
#include <unistd.h>

enum { SIZE_COLUMN = 12, SHOWN_FRAMES = 16 };

static size_t percent(size_t part, size_t whole)
{
    return whole ? (200 * part / whole + 1) / 2 : 0;
}

static void start_row(struct tam_buffer *text, struct tam_amount amount, size_t all_bytes)
{
    tam_buffer_add_size(text, amount.bytes, SIZE_COLUMN);
    tam_buffer_print(text, " %3zu%% %10zu object%-1s  ", percent(amount.bytes, all_bytes),
                     amount.objects, tam_plural(amount.objects));
}

static void print_roots(struct tam_buffer *text, const struct tam_retention *retention)
{
    tam_buffer_print(text, "\nRoots, by the bytes that they keep\n\n");
    struct tam_amount rest = retention->live;
    for (size_t i = 0; i < tam_min(retention->root_count, TAM_LISTED_ROOTS); i++) {
        const struct tam_listed_root *root = &retention->roots[i];
        start_row(text, root->kept, retention->live.bytes);
        tam_holder_describe(text, &root->holder, root->style);
        tam_buffer_print(text, "\n");
        rest.objects -= root->kept.objects;
        rest.bytes -= root->kept.bytes;
    }
    size_t others = tam_saturating_sub(retention->root_count, TAM_LISTED_ROOTS);
    if (others) {
        start_row(text, rest, retention->live.bytes);
        tam_buffer_print(text, "%zu other root%s\n", others, tam_plural(others));
    }
}

static void print_site(struct tam_buffer *text, const struct tam_listed_site *site,
                       size_t all_bytes)
{
    tam_buffer_print(text, "\n  About ");
    tam_buffer_add_size(text, site->estimate.bytes, 0);
    tam_buffer_print(text, " (%zu%%) in %zu object%s, allocated by\n",
                     percent(site->estimate.bytes, all_bytes), site->estimate.objects,
                     tam_plural(site->estimate.objects));
    tam_frames_print(text, "      ", site->frames, tam_min(site->depth, SHOWN_FRAMES));
    if (site->depth > SHOWN_FRAMES)
        tam_buffer_print(text, "      ...\n");
    tam_buffer_print(text, "    One root keeps %zu%% of that, typically like this:\n      ",
                     site->percent_by_root);
    tam_holder_describe(text, &site->path.holder, (struct tam_holder_style){.spell = tam_demangle});
    const char *lines = site->path.lines.bytes.items;
    for (size_t at = 0; at < site->path.lines.bytes.count; at += strlen(lines + at) + 1) {
        tam_buffer_print(text, "\n      ");
        tam_buffer_add_text(text, lines + at);
    }
    tam_buffer_print(text, "\n");
}

void tam_retention_print(struct tam_buffer *text, const struct tam_retention *retention)
{
    tam_buffer_print(text, "Retention report of process %d, ", getpid());
    tam_buffer_add_text(text, tam_known_modules_count() ? tam_known_module(1)->path : "?");
    tam_buffer_print(text, "\n");
    tam_buffer_add_size(text, retention->live.bytes, 0);
    tam_buffer_print(text, " reachable, in %zu object%s\n", retention->live.objects,
                     tam_plural(retention->live.objects));
    print_roots(text, retention);

    if (!tam_sample_period) {
        tam_buffer_print(text,
                         "\nTo see allocation sites too, set TAMIS_RETENTION or TAMIS_PROFILE.\n");
        return;
    }
    tam_buffer_print(text, "\nAllocation sites, estimated from one sample for each ");
    tam_buffer_add_size(text, tam_sample_period, 0);
    tam_buffer_print(text, "\n");
    for (size_t i = 0; i < retention->site_count; i++)
        print_site(text, &retention->sites[i], retention->sampled_bytes);
    if (!retention->site_count)
        tam_buffer_print(text, "\n  No sampled object is reachable. For a small heap, set "
                               "TAMIS_PROFILE_PERIOD=128k.\n");
}
