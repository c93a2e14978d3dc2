#include "gc/os/windows/memory.h"

#include "gc/os/message.h"
#include "gc/os/system.h"
#include "gc/os/windows/api.h"
#include "gc/os/windows/arenas.h"

#include <errno.h>
#include <psapi.h>
#include <string.h>

#define PAGE_BYTES (4 * TAM_KIB)
#define ALLOCATION_GRAIN (64 * TAM_KIB)

// The collector's tables are full of addresses, so they are kept apart from the program's memory.
// Windows puts that either in the lowest few TiB or at the very top. tam_os_map has the first half
// of this span, and the pool chooses the second. Each mapping in it is a reservation of its own.
#define OWN_LOWEST ((uintptr_t)0x18 << 40)
#define OWN_SPAN ((uintptr_t)0x8 << 40)
#define MAP_SPAN (OWN_SPAN / 2)

size_t tam_os_page_size(void)
{
    return PAGE_BYTES;
}

static bool is_in_own_span(const void *address)
{
    return (uintptr_t)address - OWN_LOWEST < OWN_SPAN;
}

char *tam_os_skip_own_memory(char *address)
{
    for (;;) {
        if (is_in_own_span(address))
            address = (char *)(OWN_LOWEST + OWN_SPAN);
        else if (tam_arena_at(address) != TAM_NO_ARENA)
            address += tam_arena_part(address, TAM_ARENA_BYTES);
        else
            return address;
    }
}

static void *next_place(size_t bytes)
{
    static uintptr_t asked;
    // Two copies of Tamis in one process get different places.
    uint64_t seed = (uintptr_t)&asked;
    uintptr_t before =
        __atomic_fetch_add(&asked, tam_align_up(bytes, ALLOCATION_GRAIN), __ATOMIC_RELAXED);
    return (void *)(OWN_LOWEST +
                    (tam_align_down(tam_random(&seed), ALLOCATION_GRAIN) + before) % MAP_SPAN);
}

// Returns 0 or an error number.
static int reserve_and_commit(void *address, size_t bytes)
{
    tam_assert((uintptr_t)address % ALLOCATION_GRAIN == 0);
    if (!VirtualAlloc(address, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))
        return tam_mapping_error();
    tam_os_count_mapped(bytes);
    return 0;
}

void *tam_os_map(size_t bytes)
{
    TAM_KEEP_LAST_ERROR();
    for (size_t step = bytes; step && step < MAP_SPAN; step *= 2) {
        void *begin = next_place(step);
        int error = reserve_and_commit(begin, bytes);
        if (error != EEXIST)
            return error ? NULL : begin;
    }
    return NULL;
}

// The word at the top holds the stack's limit, for tam_call_on_stack.
void *tam_os_map_stack(size_t bytes)
{
    char *stack = tam_os_map(bytes);
    if (!stack)
        return NULL;
    tam_os_guard(stack, PAGE_BYTES);
    char **top = (char **)(stack + bytes) - 2;
    *top = stack + PAGE_BYTES;
    return top;
}

// Within one arena. Returns 0 or an error number.
static int commit(char *begin, size_t bytes, enum tam_map_use use)
{
    int error = tam_arena_open(begin, use);
    if (error)
        return error;
    // Windows would commit pages that are in use without a word.
    MEMORY_BASIC_INFORMATION region;
    if (!VirtualQuery(begin, &region, sizeof region) || region.State != MEM_RESERVE ||
        region.RegionSize < bytes)
        return EEXIST;
    if (!VirtualAlloc(begin, bytes, MEM_COMMIT,
                      use == TAM_MAP_EXECUTABLE_HEAP ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE))
        return ENOMEM;
    tam_os_count_mapped(bytes);
    return 0;
}

int tam_os_map_at(void *address, size_t bytes, enum tam_map_use use)
{
    TAM_KEEP_LAST_ERROR();
    if (is_in_own_span(address))
        return reserve_and_commit(address, bytes);
    for (size_t done = 0, part; done < bytes; done += part) {
        part = tam_arena_part((char *)address + done, bytes - done);
        int error = commit((char *)address + done, part, use);
        if (error) {
            tam_os_unmap(address, done);
            return error;
        }
    }
    return 0;
}

void *tam_os_remap(void *address, size_t old_bytes, size_t new_bytes)
{
    void *copy = tam_os_map(new_bytes);
    if (copy) {
        memcpy(copy, address, tam_min(old_bytes, new_bytes));
        tam_os_unmap(address, old_bytes);
    }
    return copy;
}

// A reservation can be released only as a whole, so that waits until none of it is committed.
static void release_if_empty(void *address)
{
    MEMORY_BASIC_INFORMATION region;
    if (!VirtualQuery(address, &region, sizeof region))
        return;
    char *base = region.AllocationBase;
    for (char *at = base; VirtualQuery(at, &region, sizeof region) && region.AllocationBase == base;
         at += region.RegionSize)
        if (region.State != MEM_RESERVE)
            return;
    VirtualFree(base, 0, MEM_RELEASE);
}

void tam_os_unmap(void *address, size_t bytes)
{
    TAM_KEEP_LAST_ERROR();
    bool is_in_arenas = tam_arena_at(address) != TAM_NO_ARENA;
    for (size_t done = 0, part; done < bytes; done += part) {
        part = is_in_arenas ? tam_arena_part((char *)address + done, bytes - done) : bytes;
        if (VirtualFree((char *)address + done, part, MEM_DECOMMIT))
            tam_os_count_mapped(-part);
    }
    if (!is_in_arenas && bytes)
        release_if_empty(address);
}

// A reservation can neither grow nor move.
bool tam_os_extend(void *address, size_t old_bytes, size_t new_bytes)
{
    (void)address, (void)old_bytes, (void)new_bytes;
    return false;
}

bool tam_os_move(void *from, size_t old_bytes, void *to, size_t new_bytes)
{
    (void)from, (void)old_bytes, (void)to, (void)new_bytes;
    return false;
}

static void clear_pages(char *begin, size_t bytes)
{
    for (char *page = begin; page < begin + bytes; page += PAGE_BYTES)
        if (*page || memcmp(page, page + 1, PAGE_BYTES - 1) != 0)
            memset(page, 0, PAGE_BYTES);
}

// Decommitting would make the pages fault for a moment, and other threads may read them at any
// time. So they are cleared, and then hold zeros whether or not the system discards them. It goes
// in parts, since reading an untouched page makes it resident.
bool tam_os_release(void *address, size_t bytes)
{
    TAM_KEEP_LAST_ERROR();
    for (size_t done = 0, part; done < bytes; done += part) {
        part = tam_arena_part((char *)address + done, bytes - done);
        clear_pages((char *)address + done, part);
        VirtualAlloc((char *)address + done, part, MEM_RESET, PAGE_READWRITE);
        // For pages that are not locked, this takes them out of the working set.
        VirtualUnlock((char *)address + done, part);
    }
    return true;
}

// Large pages need a privilege here, and can never be paged out.
void tam_os_advise_huge_pages(void *address, size_t bytes, bool huge)
{
    (void)address, (void)bytes, (void)huge;
}

void tam_os_populate(void *address, size_t bytes)
{
    (void)address, (void)bytes;
}

bool tam_os_guard(void *address, size_t bytes)
{
    TAM_KEEP_LAST_ERROR();
    DWORD before;
    return VirtualProtect(address, bytes, PAGE_NOACCESS, &before);
}

static PROCESS_MEMORY_COUNTERS read_counters(void)
{
    PROCESS_MEMORY_COUNTERS counters = {0};
    K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return counters;
}

size_t tam_os_resident_bytes(void)
{
    return read_counters().WorkingSetSize;
}

size_t tam_os_page_faults(void)
{
    return read_counters().PageFaultCount;
}

size_t tam_os_data_bytes(void)
{
    return read_counters().PagefileUsage;
}
