#include "roots/windows/survey.h"

#include "gc/os/windows/api.h"
#include "gc/os/windows/memory.h"
#include "roots/modules/windows/image.h"

enum {
    EXECUTABLE = PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY,
};

struct tam_survey tam_survey;

// Where every thread and every fiber starts.
static struct {
    uintptr_t begin;
    size_t bytes;
} ntdll_code;

static void find_ntdll_code(void)
{
    const char *function = (const char *)RtlDllShutdownInProgress;
    const char *base = tam_image_at(function);
    const IMAGE_SECTION_HEADER *section =
        tam_image_section_at(tam_image_headers(base), (size_t)(function - base));
    ntdll_code.begin = (uintptr_t)base + section->VirtualAddress;
    ntdll_code.bytes = section->Misc.VirtualSize;
}

void tam_survey_init(void)
{
    find_ntdll_code();
    enum { PLENTY = 2048 };
    (void)(tam_vector_reserve(&tam_survey.regions, PLENTY) &&
           tam_vector_reserve(&tam_survey.stacks, PLENTY));
}

// `guarded` is the latest reservation in which a guard page was seen.
static enum tam_region_use use_of(const MEMORY_BASIC_INFORMATION *region, const void *guarded)
{
    if (region->Type == MEM_IMAGE && region->BaseAddress == region->AllocationBase)
        return TAM_REGION_MODULE_START;
    // Memory for a device has other bits set as well.
    bool is_plain = region->Protect == PAGE_READWRITE || region->Protect == PAGE_EXECUTE_READWRITE;
    if (region->Type == MEM_PRIVATE && is_plain)
        return region->AllocationBase == guarded ? TAM_REGION_STACK : TAM_REGION_PRIVATE;
    return region->Protect & EXECUTABLE ? TAM_REGION_CODE : TAM_REGION_OTHER;
}

// A stack has no guard page if it has overflowed, or was committed whole, as one may be that is
// asked for in whole MiB. Its oldest frames show what it is. That is no proof, so it stays private
// too.
static bool is_unguarded_stack(const char *allocation, struct tam_region region)
{
    if (region.use != TAM_REGION_PRIVATE || (size_t)(region.end - allocation) % TAM_MIB != 0)
        return false;
    // Wine commits none of the program's stacks whole, but has such a one of its own for each
    // thread.
    if (region.begin == allocation && tam_host_is_wine())
        return false;
    const tam_word *end = (const tam_word *)region.end;
    for (const tam_word *word = end - tam_os_page_size() / sizeof *word; word < end; word++)
        if (*word - ntdll_code.begin < ntdll_code.bytes)
            return true;
    return false;
}

static bool add_to_stack(char *allocation, struct tam_region region)
{
    size_t count = tam_survey.stacks.count;
    if (count && tam_survey.stacks.items[count - 1].allocation == allocation) {
        tam_survey.stacks.items[count - 1].high = region.end;
        return true;
    }
    return tam_vector_push(&tam_survey.stacks, (struct tam_system_stack){.allocation = allocation,
                                                                         .low = region.begin,
                                                                         .high = region.end});
}

bool tam_survey_take(void)
{
    tam_survey.regions.count = tam_survey.stacks.count = 0;
    const void *guarded = NULL;
    MEMORY_BASIC_INFORMATION found;
    for (char *at = NULL;;) {
        at = tam_os_skip_own_memory(at);
        if (!VirtualQuery(at, &found, sizeof found))
            return true;
        struct tam_region region = {at, (char *)found.BaseAddress + found.RegionSize,
                                    use_of(&found, guarded)};
        at = region.end;
        if (found.State == MEM_COMMIT && (found.Protect & PAGE_GUARD))
            guarded = found.AllocationBase;
        if (!tam_region_is_readable(&found))
            continue;
        bool is_stack =
            region.use == TAM_REGION_STACK || is_unguarded_stack(found.AllocationBase, region);
        if (!tam_vector_push(&tam_survey.regions, region) ||
            (is_stack && !add_to_stack(found.AllocationBase, region)))
            return false;
    }
}

// The index of the first region that ends above the address.
static size_t region_above(const char *address)
{
    size_t low = 0;
    for (size_t high = tam_survey.regions.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (tam_survey.regions.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct tam_region *tam_region_at(const void *address)
{
    size_t index = region_above(address);
    const struct tam_region *region = &tam_survey.regions.items[index];
    return index < tam_survey.regions.count && region->begin <= (const char *)address ? region
                                                                                      : NULL;
}

struct tam_system_stack *tam_system_stack_at(const char *sp)
{
    for (size_t low = 0, high = tam_survey.stacks.count; low < high;) {
        size_t middle = (low + high) / 2;
        struct tam_system_stack *stack = &tam_survey.stacks.items[middle];
        if (sp > stack->high)
            low = middle + 1;
        else if (sp <= stack->allocation)
            high = middle;
        else
            return stack;
    }
    return NULL;
}

const char *tam_survey_next_readable(const char **begin, const char *end)
{
    size_t index = region_above(*begin);
    const struct tam_region *regions = tam_survey.regions.items;
    if (*begin >= end || index == tam_survey.regions.count || regions[index].begin >= end)
        return NULL;
    if (*begin < regions[index].begin)
        *begin = regions[index].begin;
    while (regions[index].end < end && index + 1 < tam_survey.regions.count &&
           regions[index + 1].begin == regions[index].end)
        index++;
    return regions[index].end < end ? regions[index].end : end;
}

bool tam_survey_covers(const void *begin, size_t bytes)
{
    const char *first = begin;
    const char *end = (const char *)((uintptr_t)begin + bytes);
    return begin && tam_survey_next_readable(&first, end) == end && end && first == begin;
}

bool tam_survey_may_be_block(uintptr_t word)
{
    const struct tam_region *region =
        word && word % sizeof word == 0 ? tam_region_at((const void *)word) : NULL;
    return region && region->use == TAM_REGION_PRIVATE;
}

void tam_report_surveyed(const struct tam_visit *visit, enum tam_root_sort sort, const void *begin,
                         const void *end)
{
    const char *at = begin;
    for (const char *part_end; (part_end = tam_survey_next_readable(&at, end)); at = part_end)
        tam_report(visit, sort, at, part_end);
}
