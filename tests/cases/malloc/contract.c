// The malloc family does what glibc's does, from before main until after exit.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
#include "blocks.h"

#include <gc/tamis_pool.h>

void *pvalloc(size_t bytes);
void *reallocarray(void *block, size_t count, size_t size);
void *__libc_malloc(size_t bytes);
void __libc_free(void *block);

static volatile size_t too_much = SIZE_MAX; // The compiler would warn of a constant.
static char *early;

__attribute__((constructor(101))) static void allocate_early(void)
{
    early = strdup("from before main");
}

__attribute__((destructor)) static void allocate_late(void)
{
    early = must(realloc(early, 5 * MIB));
    CHECK(strcmp(early, "from before main") == 0, "a block changed");
    free(early);
}

// Leaves the block dirty for whoever gets it next.
static void check_and_free(void *block, size_t bytes, size_t alignment)
{
    CHECK(block && (uintptr_t)block % alignment == 0 && (uintptr_t)block % 16 == 0,
          "%zu bytes aligned to %zu are at %p", bytes, alignment, block);
    size_t usable = malloc_usable_size(block);
    CHECK(usable >= bytes, "%zu of %zu bytes are usable", usable, bytes);
    memset(block, 0xAB, usable);
    errno = EDOM;
    free(block);
    CHECK(errno == EDOM, "free changed errno");
}

static void check_sizes(void)
{
    for (size_t bytes = 0; bytes < 10 * MIB; bytes += bytes < 20000 ? 1 + bytes / 64 : bytes / 3) {
        void *other = must(malloc(bytes));
        void *block = malloc(bytes);
        CHECK(block != other, "two blocks of %zu bytes are one", bytes);
        check_and_free(block, bytes, 16);
        check_and_free(other, bytes, 16);
        block = must(calloc(1, bytes));
        CHECK(is_filled(block, bytes, 0), "calloc left %zu bytes dirty", bytes);
        check_and_free(block, bytes, 16);
    }
}

static void check_alignments(void)
{
    size_t page = (size_t)getpagesize();
    for (size_t bytes = 0; bytes < 4 * MIB; bytes = 7 * bytes + 1) {
        for (size_t alignment = sizeof(void *); alignment <= 16 * MIB; alignment *= 2) {
            void *block = NULL;
            CHECK(posix_memalign(&block, alignment, bytes) == 0, "posix_memalign failed");
            check_and_free(aligned_alloc(alignment, bytes), bytes, alignment);
            check_and_free(memalign(alignment - 1, bytes), bytes, alignment);
            check_and_free(block, bytes, alignment);
        }
        check_and_free(valloc(bytes), bytes, page);
        check_and_free(pvalloc(bytes), (bytes + page - 1) / page * page, page);
    }
    void *untouched = &untouched;
    CHECK(posix_memalign(&untouched, 0, 1) == EINVAL &&
              posix_memalign(&untouched, 4, 1) == EINVAL &&
              posix_memalign(&untouched, 48, 1) == EINVAL &&
              posix_memalign(&untouched, 64, too_much) == ENOMEM && untouched == &untouched,
          "posix_memalign took a bad request");
}

#define CHECK_REFUSED(call, error) (errno = 0, CHECK(!(call) && errno == (error), "%s", #call))

static void check_refusals(void)
{
    for (size_t i = 0; i < SORTS; i++) {
        void *block = memset(must(malloc(sorts_of_size[i])), 7, sorts_of_size[i]);
        CHECK_REFUSED(realloc(block, too_much), ENOMEM);
        CHECK_REFUSED(realloc(block, too_much >> 17), ENOMEM);
        CHECK_REFUSED(reallocarray(block, too_much / 2 + 2, 2), ENOMEM);
        CHECK(is_filled(block, sorts_of_size[i], 7), "a refused realloc changed its block");
        CHECK(!realloc(block, 0), "realloc to nothing returned a block");
    }
    CHECK_REFUSED(malloc(too_much), ENOMEM);
    CHECK_REFUSED(malloc(too_much / 2), ENOMEM);
    CHECK_REFUSED(calloc(too_much / 2 + 2, 2), ENOMEM);
    CHECK_REFUSED(pvalloc(too_much), ENOMEM);
    CHECK_REFUSED(memalign(too_much / 2 + 1, 1), ENOMEM);
    CHECK_REFUSED(memalign(too_much, 1), EINVAL);
    free(NULL);
    CHECK(malloc_usable_size(NULL) == 0, "NULL has a size");
    check_and_free(realloc(NULL, 0), 0, 16);
}

// All that is usable is kept, as a program may have written there.
static void check_resizing(void)
{
    enum { BLOCKS = 50 };
    unsigned char *blocks[BLOCKS] = {0};
    uint64_t state = 1;
    for (int step = 0; step < 20000; step++) {
        int i = (int)draw(&state, BLOCKS);
        size_t before = malloc_usable_size(blocks[i]);
        size_t bytes =
            step % 3 ? draw_size(&state) : before - before / 4 + draw(&state, before / 2 + 1) + 1;
        blocks[i] = must(realloc(blocks[i], bytes));
        CHECK(is_filled(blocks[i], bytes < before ? bytes : before, i),
              "a block changed between %zu bytes and %zu", before, bytes);
        CHECK(malloc_usable_size(blocks[i]) >= bytes, "realloc gave too little");
        memset(blocks[i], i, malloc_usable_size(blocks[i]));
    }
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

int main(void)
{
    CHECK(tamis_pool_size(early) == 0, "a block from malloc passes for the pool's");
    check_sizes();
    check_alignments();
    check_refusals();
    check_resizing();
    free(must(__libc_malloc(10)));
    __libc_free(must(malloc(10)));
    CHECK(!GC_is_init_called(), "malloc started the collector");
    return pass();
}
