#include "roots/stacks/mappings.h"

#include "gc/os/linux/maps.h"
#include "gc/os/linux/page_scan.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"
#include "gc/os/vector.h"
#include "roots/stacks/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define ENTRY_IS_PRESENT (UINT64_C(1) << 63)
#define ENTRY_IS_SWAPPED (UINT64_C(1) << 62)

// A single question is cheap on a new kernel, but costs an old one as much as the whole list.
enum { QUESTIONS_BEFORE_LISTING = 8 };

static TAM_VECTOR(struct tam_mapping) mappings; // All of them, or none.
static size_t questions;

static bool pagemap_tried;
static long pagemap = -1;

// The entries last read from the page map. They serve a row of small stacks with one system call.
static struct {
    size_t first_page;
    size_t count;
    uint64_t entries[256];
} window;

static bool take_first(const struct tam_mapping *mapping, const char *name, void *found)
{
    (void)name;
    *(struct tam_mapping *)found = *mapping;
    return false;
}

static bool add_to_list(const struct tam_mapping *mapping, const char *name, void *has_room)
{
    (void)name;
    return *(bool *)has_room = tam_vector_push(&mappings, *mapping);
}

static void list_mappings(void)
{
    bool has_room = true;
    if (!tam_os_visit_mappings(NULL, false, add_to_list, &has_room) || !has_room)
        mappings.count = 0;
}

static size_t first_listed_above(const char *address)
{
    size_t low = 0;
    for (size_t high = mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool tam_mapping_above(const char *address, struct tam_mapping *found)
{
    if (tam_is_emulated())
        return false;
    if (questions++ == QUESTIONS_BEFORE_LISTING)
        list_mappings();
    *found = (struct tam_mapping){0};
    size_t index = first_listed_above(address);
    if (index < mappings.count)
        *found = mappings.items[index];
    else
        tam_os_visit_mappings(address, false, take_first, found);
    return found->end != NULL;
}

// With this flag msync only checks the range. mincore would do too, but systemd forbids it.
static long check_range(const void *begin, size_t bytes)
{
    return tam_syscall(SYS_msync, begin, bytes, MS_ASYNC);
}

enum tam_answer tam_is_mapped(const char *begin, const char *end)
{
    long result = check_range(begin, (size_t)(end - begin));
    if (result == 0)
        return TAM_YES;
    // A refusal would also meet an empty range.
    if (result == -ENOMEM && check_range(begin, 0) == 0)
        return TAM_NO;
    for (struct tam_mapping mapping; begin < end; begin = mapping.end) {
        if (!tam_mapping_above(begin, &mapping))
            return TAM_UNKNOWN;
        if (mapping.begin > begin)
            return TAM_NO;
    }
    return TAM_YES;
}

bool tam_touched_pages_are_known(void)
{
    if (!pagemap_tried && !tam_is_emulated())
        pagemap =
            tam_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    pagemap_tried = true;
    return pagemap >= 0;
}

// Finds the first run of pages that are in any of the categories, or the first `most` pages of it
// unless that is 0. Linux 6.7 and later do so without a look at each page. False if the kernel will
// not, as when it does not know a category.
static bool scan_for(uint64_t categories, size_t most, char **begin, char **end)
{
    struct tam_page_region first = {0};
    struct tam_page_scan scan = {
        .size = sizeof scan,
        .start = tam_align_down((uintptr_t)*begin, tam_os_page_size()),
        .end = tam_align_up((uintptr_t)*end, tam_os_page_size()),
        .regions = (uintptr_t)&first,
        .region_count = 1,
        .max_pages = most,
        .any_of = categories,
    };
    long count = tam_syscall(SYS_ioctl, pagemap, TAM_REQUEST_PAGE_SCAN, &scan);
    if (count == 0 && scan.walk_end == scan.end) {
        *begin = *end;
        return true;
    }
    if (count != 1)
        return false;
    *begin = (char *)tam_max(first.start, (uintptr_t)*begin);
    *end = (char *)tam_min(first.end, (uintptr_t)*end);
    return true;
}

static bool move_window_to(size_t page)
{
    long got = tam_syscall(SYS_pread64, pagemap, window.entries, sizeof window.entries,
                           page * sizeof *window.entries);
    window.first_page = page;
    window.count = got > 0 ? (size_t)got / sizeof *window.entries : 0;
    return window.count > 0;
}

// A sort of page, as a scan names it and as an entry of the page map does.
struct page_sort {
    uint64_t categories;
    uint64_t entry_bits;
};

// If the kernel will not tell, all pages count as of the sort.
static char *next_pages(struct page_sort sort, char **begin, char *end)
{
    if (!tam_touched_pages_are_known())
        return end;
    size_t page_size = tam_os_page_size();
    if ((size_t)(end - *begin) > TAM_COUNT(window.entries) * page_size)
        scan_for(sort.categories, 1, begin, &(char *){end});
    size_t end_page = tam_align_up((uintptr_t)end, page_size) / page_size;
    bool in_run = false;
    for (size_t page = (uintptr_t)*begin / page_size; page < end_page; page++) {
        if (page - window.first_page >= window.count && !move_window_to(page))
            return end;
        if (window.entries[page - window.first_page] & sort.entry_bits)
            in_run = true;
        else if (in_run)
            return (char *)(page * page_size);
        else
            *begin = (char *)tam_min((page + 1) * page_size, (uintptr_t)end);
    }
    return end;
}

char *tam_next_touched_pages(char **begin, char *end)
{
    const struct page_sort touched = {TAM_PAGE_IS_PRESENT | TAM_PAGE_IS_SWAPPED,
                                      ENTRY_IS_PRESENT | ENTRY_IS_SWAPPED};
    return next_pages(touched, begin, end);
}

// Nothing is mapped at 0, which is what a kernel complains of if it knows the advice. A refusal
// would meet the plain advice too.
static bool kernel_lacks_guards(void)
{
    enum { MADVISE_GUARD_REMOVE = 103 };
    return tam_syscall(SYS_madvise, 0, tam_os_page_size(), MADVISE_GUARD_REMOVE) == -EINVAL &&
           tam_syscall(SYS_madvise, 0, tam_os_page_size(), MADV_NORMAL) != -EINVAL;
}

// Linux could make guards before it could be asked for them. But it has always shown them as
// swapped, so few pages have to be tried.
char *tam_next_guard_pages(char **begin, char *end)
{
    if (tam_touched_pages_are_known() && scan_for(TAM_PAGE_IS_GUARD, 0, begin, &end))
        return end;
    if (kernel_lacks_guards())
        return *begin = end;
    const struct page_sort swapped = {TAM_PAGE_IS_SWAPPED, ENTRY_IS_SWAPPED};
    while (*begin < end) {
        char *run_end = next_pages(swapped, begin, end);
        *begin += tam_readable_bytes(*begin, (size_t)(run_end - *begin));
        if (*begin < run_end)
            return (char *)tam_min(tam_align_up((uintptr_t)*begin + 1, tam_os_page_size()),
                                   (uintptr_t)end);
    }
    return end;
}

void tam_mappings_forget(void)
{
    mappings.count = 0;
    questions = 0;
    window.count = 0;
    if (pagemap >= 0)
        tam_syscall(SYS_close, pagemap);
    pagemap = -1;
    pagemap_tried = false;
}
