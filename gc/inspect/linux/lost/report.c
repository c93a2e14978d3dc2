#include "gc/inspect/linux/lost/report.h"

#include "gc/inspect/linux/lost/stacks.h"
#include "gc/inspect/linux/pprof.h"
#include "gc/inspect/sort.h"

// The key is a digest of the frames, and the tag one of the numbers that stand for them.
struct site {
    struct tam_entry entry;
    struct tam_lost_sum direct;
    struct tam_lost_sum held; // By its direct leaks, wherever that was allocated.
    struct tam_lost_sum indirect;
    size_t cycles;
};

struct rank {
    uint64_t key; // The complement of the bytes, so that the largest sorts first.
    const struct site *site;
};

static void add_block(struct tam_lost_sum *sum, const struct tam_lost_block *block)
{
    sum->blocks++;
    sum->bytes += block->bytes;
}

// `known` leads from a stack's number to its site's index. NULL if memory is exhausted.
static struct site *site_of(struct tam_table *sites, struct tam_table *known, uint32_t stack)
{
    uintptr_t key = (uintptr_t)stack << 4; // A table expects keys as far apart as addresses.
    struct tam_entry *link = tam_table_find(known, key);
    if (link)
        return tam_table_at(sites, link->tag);
    tam_frame frames[TAM_MOST_STACK_FRAMES];
    uint64_t digest = tam_digest_frames(frames, tam_stack_frames(stack, frames));
    struct site *site = tam_table_find(sites, digest);
    if (!site && (site = tam_table_add(sites, digest))) {
        *site = (struct site){.entry = site->entry};
        site->entry.tag = stack;
    }
    if (site && (link = tam_table_add(known, key)))
        link->tag = (uint32_t)(site - (struct site *)tam_table_at(sites, 0));
    return site;
}

bool tam_lost_report_make(struct tam_lost_report *report, const struct tam_lost_blocks *lost)
{
    *report = (struct tam_lost_report){.sites = {.entry_bytes = sizeof(struct site)}};
    struct tam_table known = {.entry_bytes = sizeof(struct tam_entry)};
    size_t done = 0;
    for (; done < lost->blocks.count; done++) {
        const struct tam_lost_block *block = &lost->blocks.items[done];
        struct site *site = site_of(&report->sites, &known, block->stack);
        if (!site)
            break;
        bool is_direct = block->holder == done;
        add_block(is_direct ? &report->direct : &report->indirect, block);
        add_block(is_direct ? &site->direct : &site->indirect, block);
        site->cycles += is_direct && block->is_in_cycle;
        if (is_direct)
            continue;
        if (!(site = site_of(&report->sites, &known, lost->blocks.items[block->holder].stack)))
            break;
        add_block(&site->held, block);
    }
    tam_table_clear(&known);
    return done == lost->blocks.count;
}

void tam_lost_sum_print(struct tam_buffer *text, struct tam_lost_sum sum)
{
    tam_buffer_print(text, "%zu byte%s in %zu block%s", sum.bytes, tam_plural(sum.bytes),
                     sum.blocks, tam_plural(sum.blocks));
}

static void print_site(struct tam_buffer *text, const struct site *site, bool is_direct)
{
    tam_buffer_print(text, "\n%s leak of ", is_direct ? "Direct" : "Indirect");
    tam_lost_sum_print(text, is_direct ? site->direct : site->indirect);
    if (is_direct && site->held.blocks) {
        tam_buffer_print(text, ", holding ");
        tam_lost_sum_print(text, site->held);
    }
    if (is_direct && site->cycles)
        tam_buffer_print(text, " (%zu cycle%s)", site->cycles, tam_plural(site->cycles));
    tam_frame frames[TAM_MOST_STACK_FRAMES];
    size_t depth = tam_stack_frames(site->entry.tag, frames);
    tam_buffer_print(text, depth ? ", allocated by\n"
                                 : ", whose stack was lost to a write past the block's end\n");
    tam_frames_print(text, "    ", frames, depth);
}

static void print_sites(const struct tam_lost_report *report, struct tam_buffer *text,
                        bool are_direct)
{
    TAM_VECTOR(struct rank) ranks = {0};
    TAM_FOR_EACH_ENTRY (struct site, site, &report->sites, false) {
        size_t bytes = are_direct ? site->direct.bytes + site->held.bytes : site->indirect.bytes;
        if (are_direct ? site->direct.blocks : site->indirect.blocks)
            text->failed |= !tam_vector_push(&ranks, (struct rank){~bytes, site});
    }
    tam_sort_by(&ranks, key);
    for (size_t i = 0; i < ranks.count; i++)
        print_site(text, ranks.items[i].site, are_direct);
    tam_vector_free(&ranks);
}

void tam_lost_report_print(const struct tam_lost_report *report, struct tam_buffer *text)
{
    print_sites(report, text, true);
    print_sites(report, text, false);
}

struct tam_buffer tam_lost_report_encode(const struct tam_lost_report *report)
{
    static const char *const measures[] = {"direct", "indirect", "leaked"};
    struct tam_pprof pprof;
    tam_pprof_begin(&pprof, measures, TAM_COUNT(measures), 1, NULL);
    TAM_FOR_EACH_ENTRY (struct site, site, &report->sites, false) {
        struct tam_lost_sum direct = site->direct;
        struct tam_lost_sum indirect = site->indirect;
        const uint64_t values[] = {direct.blocks,
                                   direct.bytes,
                                   indirect.blocks,
                                   indirect.bytes,
                                   direct.blocks + indirect.blocks,
                                   direct.bytes + indirect.bytes};
        tam_frame frames[TAM_MOST_STACK_FRAMES];
        tam_pprof_add(&pprof, frames, tam_stack_frames(site->entry.tag, frames), values);
    }
    tam_pprof_end(&pprof);
    return pprof.buffer;
}
