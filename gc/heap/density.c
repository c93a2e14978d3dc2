#include "gc/heap/density.h"

#include "gc/heap/huge.h"
#include "gc/os/memory.h"

#define PROBE_BYTES (2 * TAM_MIB)
#define LEAST_HUGE_BYTES (4 * TAM_CHUNK_BYTES)

enum {
    // If a probe was used, this many times as much is taken on trust.
    CREDIT_PER_PROBED_BYTE = 8,
    // The same again where a probe is dear, since the program reads first.
    READ_FIRST_DISCOUNT = 4,
};

static struct {
    size_t bytes;         // Left to fault since the probe began.
    size_t process_bytes; // What the process had resident when it began,
    size_t faults;        // its faults,
    size_t other_bytes;   // and the heap's resident bytes.
} probe;

static size_t credit;

// A fresh page that is read before it is written, as in a hash table, faults twice. The second
// fault replaces the system's page of zeros, and so has to interrupt each other running thread.
static bool reads_first;

// The last probe had too few faults to have been used. Until one has more, sizes are not read.
static bool is_unpromising;

static size_t process_bytes(void)
{
    return is_unpromising ? 0 : tam_os_resident_bytes();
}

static void judge_probe(size_t resident)
{
    size_t others = tam_saturating_sub(resident, probe.other_bytes + probe.bytes);
    size_t grown = tam_saturating_sub(process_bytes(), probe.process_bytes);
    bool was_used = grown >= others + probe.bytes / 2;
    // The thread that asked for it may not have had the time.
    if (!was_used && reads_first && probe.bytes < 2 * PROBE_BYTES)
        return;
    // Huge pages hide faults, so once the second ones have been seen they are not looked for again.
    size_t faulted = (tam_os_page_faults() - probe.faults) * tam_os_page_size();
    reads_first = was_used && (reads_first || faulted >= grown + probe.bytes / 2);
    is_unpromising = !was_used && faulted < probe.bytes / 2;
    credit = was_used ? credit + CREDIT_PER_PROBED_BYTE * probe.bytes : 0;
    probe.bytes = 0;
}

static void add_to_probe(size_t bytes, size_t resident)
{
    if (!probe.bytes) {
        probe.process_bytes = process_bytes();
        probe.faults = tam_os_page_faults();
        probe.other_bytes = resident;
    }
    probe.bytes += bytes;
}

size_t tam_density_note(struct tam_grant grant, bool is_cleared)
{
    size_t fresh = (grant.pages - (grant.stale_end - grant.stale_begin)) * TAM_PAGE;
    if (!fresh) {
        // It may be taking memory that was filled ahead on the strength of the last probe.
        credit = tam_saturating_sub(credit, grant.pages * TAM_PAGE / 4);
        return 0;
    }
    size_t resident = tam_saturating_sub(tam_footprint.resident, fresh);
    if (probe.bytes >= PROBE_BYTES)
        judge_probe(resident);
    bool is_eager = is_cleared && reads_first;
    size_t price = is_eager ? fresh / READ_FIRST_DISCOUNT : fresh;
    size_t trusted = grant.pages;
    if (price <= credit) {
        credit -= price;
    } else if (is_eager && fresh > PROBE_BYTES && fresh / 2 <= resident) {
        // A table that has doubled is probed only at its end.
        add_to_probe(PROBE_BYTES, resident);
        trusted -= PROBE_BYTES / TAM_PAGE;
    } else {
        add_to_probe(fresh, resident);
        return 0;
    }
    if (fresh >= LEAST_HUGE_BYTES)
        tam_huge_prefer(grant.page / TAM_CHUNK_PAGES + 1, (grant.page + trusted) / TAM_CHUNK_PAGES);
    return is_eager ? trusted : 0;
}

bool tam_density_is_high(void)
{
    return credit > 0;
}
