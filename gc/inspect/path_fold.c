// A path's hops in words. Where a pattern of a few hops repeats, as along a list or down a tree,
// it is shown once with a count.
#include "gc/inspect/names.h"
#include "gc/inspect/path.h"

#include <stdio.h>

enum {
    LONGEST_PATTERN = 8,
    LEAST_REPEATS = 4,
    CLEAR_REPEATS = 64,    // After so many, no longer pattern is looked for.
    RUNS_AT_EACH_END = 16, // A path that is still longer after folding is shown by its two ends.
};

// The hops from `first` on are one pattern of `length` hops, `repeats` times over.
struct run {
    size_t first;
    size_t length;
    size_t repeats;
};

struct name {
    char text[TAM_NAME_BYTES];
};

const struct tamis_namers *tam_namers;

// Empty if the runtime gives none.
static void name_object(struct name *name, const struct tam_hop *hop)
{
    struct tamis_namers namers = tam_current_namers();
    name->text[0] = 0;
    if (namers.object)
        namers.object(hop->step.object, name->text, sizeof name->text);
    name->text[sizeof name->text - 1] = 0;
}

// Where the pointer lies in the hop before, or SIZE_MAX.
static size_t offset_of(const struct tam_hop *hop)
{
    if (hop->step.edge != TAM_EDGE_FIELD)
        return SIZE_MAX;
    size_t offset = (uintptr_t)hop->step.slot - (uintptr_t)hop[-1].step.object;
    return offset < hop[-1].bytes ? offset : SIZE_MAX;
}

static void name_field(struct name *name, const struct tam_hop *hop)
{
    struct tamis_namers namers = tam_current_namers();
    name->text[0] = 0;
    if (namers.field && offset_of(hop) != SIZE_MAX)
        namers.field(hop[-1].step.object, offset_of(hop), name->text, sizeof name->text);
    name->text[sizeof name->text - 1] = 0;
}

static void take_digests(struct tam_hop *hop)
{
    struct name name;
    name_object(&name, hop);
    hop->name = (uint32_t)tam_digest_name(hop->step.edge, name.text);
    name_field(&name, hop);
    hop->way = (uint32_t)tam_digest_name(name.text[0] ? 0 : offset_of(hop) + 2, name.text);
}

// A tree's nodes differ in the field that is followed, and a list's may differ in size.
static bool are_alike(const struct tam_hop *a, const struct tam_hop *b)
{
    return a->name == b->name && (a->bytes == b->bytes || a->way == b->way);
}

// The way into a list differs from the way along it, and should not hide that.
static bool enters_list(const struct tam_path *path, size_t first)
{
    const struct tam_hop *hops = path->hops.items + first;
    if (first + LEAST_REPEATS + 1 >= path->hops.count || hops[0].way == hops[1].way)
        return false;
    for (size_t i = 2; i <= LEAST_REPEATS; i++)
        if (hops[i].way != hops[1].way)
            return false;
    return true;
}

// The run that covers most hops. No pattern is tried for much further than that, so folding a
// whole path takes linear time.
static struct run run_at(const struct tam_path *path, size_t first)
{
    const struct tam_hop *hops = path->hops.items;
    struct run best = {first, 1, 1};
    if (enters_list(path, first))
        return best;
    for (size_t length = 1; length <= LONGEST_PATTERN; length++) {
        size_t end = first + length;
        // The last hop is never folded, since its address is of use.
        while (end + 1 < path->hops.count && are_alike(&hops[end], &hops[end - length]))
            end++;
        size_t repeats = (end - first) / length;
        if (repeats >= LEAST_REPEATS && repeats * length > best.repeats * best.length)
            best = (struct run){first, length, repeats};
        if (best.repeats > CLEAR_REPEATS)
            break;
    }
    return best;
}

static void add_way(struct tam_buffer *lines, const struct tam_hop *hop)
{
    static const char *const ways[] = {
        [TAM_EDGE_ROOT] = "",
        [TAM_EDGE_FIELD] = ", by its mark procedure",
        [TAM_EDGE_EPHEMERON_VALUE] = ", as the value of that ephemeron",
        [TAM_EDGE_EPHEMERON_KEY] = ", as the value of an ephemeron with that key",
        [TAM_EDGE_OWNED_STACK] = ", from the stack of a coroutine that it owns",
    };
    struct name field;
    name_field(&field, hop);
    if (field.text[0]) {
        tam_buffer_print(lines, ", from ");
        tam_buffer_add_text(lines, field.text);
    } else if (offset_of(hop) != SIZE_MAX) {
        tam_buffer_print(lines, ", from offset %zu", offset_of(hop));
    } else {
        tam_buffer_print(lines, "%s", ways[hop->step.edge]);
    }
}

// Describes a hop and those that stand in the same place of the run's other repeats.
static void add_hop(struct tam_buffer *lines, const struct tam_hop *hop, struct run run)
{
    size_t least = hop->bytes;
    size_t most = hop->bytes;
    bool ways_differ = false;
    for (size_t i = 1; i < run.repeats; i++) {
        least = tam_min(least, hop[i * run.length].bytes);
        most = tam_max(most, hop[i * run.length].bytes);
        ways_differ |= hop[i * run.length].way != hop->way;
    }
    struct name name;
    name_object(&name, hop);
    tam_buffer_add_text(lines, name.text);
    if (run.repeats == 1)
        tam_buffer_print(lines, "%s%p", name.text[0] ? " at " : "", (void *)hop->step.object);
    else if (!name.text[0])
        tam_buffer_print(lines, "an object");
    if (least == most)
        tam_buffer_print(lines, " (%zu bytes)", least);
    else
        tam_buffer_print(lines, " (%zu to %zu bytes)", least, most);
    if (ways_differ)
        tam_buffer_print(lines, ", from various fields");
    else
        add_way(lines, hop);
    tam_buffer_add(lines, "", 1);
}

static void add_run(struct tam_path *path, struct run run)
{
    struct tam_buffer *lines = &path->lines;
    tam_buffer_print(lines, "-> ");
    if (run.repeats > 1)
        tam_buffer_print(lines, "%zu times:%s", run.repeats, run.length > 1 ? "" : " ");
    if (run.length > 1)
        tam_buffer_add(lines, "", 1);
    for (size_t i = 0; i < run.length; i++) {
        if (run.length > 1)
            tam_buffer_print(lines, "   -> ");
        add_hop(lines, &path->hops.items[run.first + i], run);
    }
}

void tam_path_fold(struct tam_path *path)
{
    for (size_t i = 0; i < path->hops.count; i++)
        take_digests(&path->hops.items[i]);
    struct run latest[RUNS_AT_EACH_END];
    size_t runs = 0;
    size_t skipped = 0;
    for (size_t first = 0; first < path->hops.count; runs++) {
        struct run run = run_at(path, first);
        struct run *place = &latest[runs % RUNS_AT_EACH_END];
        if (runs < RUNS_AT_EACH_END)
            add_run(path, run);
        else if (runs >= 2 * RUNS_AT_EACH_END)
            skipped += place->length * place->repeats;
        *place = run;
        first += run.length * run.repeats;
    }
    if (skipped) {
        tam_buffer_print(&path->lines, "-> %zu more object%s", skipped, tam_plural(skipped));
        tam_buffer_add(&path->lines, "", 1);
    }
    for (size_t i = tam_max(RUNS_AT_EACH_END, tam_saturating_sub(runs, RUNS_AT_EACH_END)); i < runs;
         i++)
        add_run(path, latest[i % RUNS_AT_EACH_END]);
}
