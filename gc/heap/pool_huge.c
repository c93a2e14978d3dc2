#include "gc/heap/pool_huge.h"

#include "gc/os/memory.h"

#define LEAST_PROBE_BYTES TAM_MIB
#define MOST_CREDIT (256 * TAM_MIB)

enum {
    CREDIT_PER_PROBED_BYTE = 8,
    CELL_BYTES_PER_CREDIT = 8, // Among this many cells, even untouched blocks waste little.
};

static void earn(struct tam_pool_density *density, size_t bytes)
{
    density->credit += (ptrdiff_t)bytes;
    if (density->credit > (ptrdiff_t)MOST_CREDIT)
        density->credit = MOST_CREDIT;
}

void tam_pool_density_note(struct tam_pool_density *density, size_t bytes, bool are_cells,
                           bool is_huge)
{
    if (are_cells) {
        earn(density, bytes / CELL_BYTES_PER_CREDIT);
        density->cell_bytes += is_huge ? 0 : bytes;
    } else if (is_huge) {
        density->credit -= (ptrdiff_t)bytes;
    } else {
        if (!density->probed_bytes) {
            density->faults_before = tam_os_page_faults();
            density->cell_bytes = 0;
        }
        density->probed_bytes += bytes;
    }
}

static void judge_probe(struct tam_pool_density *density)
{
    size_t touched = (tam_os_page_faults() - density->faults_before) * tam_os_page_size();
    if (touched >= density->cell_bytes + density->probed_bytes / 4 * 3)
        earn(density, CREDIT_PER_PROBED_BYTE * density->probed_bytes);
    else
        density->credit = -(ptrdiff_t)LEAST_PROBE_BYTES;
    density->probed_bytes = 0;
}

bool tam_pool_density_wants_huge(struct tam_pool_density *density, size_t bytes)
{
    if (density->probed_bytes >= LEAST_PROBE_BYTES)
        judge_probe(density);
    return density->credit >= (ptrdiff_t)bytes;
}
