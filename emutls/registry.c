#include "emutls/registry.h"

#include "gc/heap/pool.h"

enum { FIRST_PAGE_RECORDS = 64 };

static size_t page_of(size_t number)
{
    return (size_t)(63 - __builtin_clzll(number / FIRST_PAGE_RECORDS + 1));
}

static size_t records_in(size_t page)
{
    return (size_t)FIRST_PAGE_RECORDS << page;
}

uint32_t tam_registry_count(const struct tam_registry *registry)
{
    return __atomic_load_n(&registry->count, __ATOMIC_ACQUIRE);
}

void *tam_registry_at(const struct tam_registry *registry, size_t number)
{
    size_t page = page_of(number);
    size_t position = number + FIRST_PAGE_RECORDS - records_in(page);
    return __atomic_load_n(&registry->pages[page], __ATOMIC_ACQUIRE) +
           position * registry->record_bytes;
}

static bool ensure_page(struct tam_registry *registry, size_t page)
{
    if (page >= TAM_COUNT(registry->pages))
        return false;
    if (__atomic_load_n(&registry->pages[page], __ATOMIC_ACQUIRE))
        return true;
    char *none = NULL;
    char *added = tam_pool_alloc(TAM_POOL_UNSCANNED, records_in(page) * registry->record_bytes,
                                 TAM_POOL_ALIGNMENT);
    if (added && !__atomic_compare_exchange_n(&registry->pages[page], &none, added, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        tam_pool_free(added);
    return added;
}

static bool set_first_free(struct tam_registry *registry, uint64_t *seen, uint32_t first)
{
    return __atomic_compare_exchange_n(&registry->free_list, seen, (*seen | UINT32_MAX) + 1 + first,
                                       true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

void *tam_registry_take(struct tam_registry *registry)
{
    uint64_t list = __atomic_load_n(&registry->free_list, __ATOMIC_ACQUIRE);
    while ((uint32_t)list) {
        struct tam_registry_entry *entry = tam_registry_at(registry, (uint32_t)list - 1);
        if (set_first_free(registry, &list, __atomic_load_n(&entry->next_free, __ATOMIC_RELAXED)))
            return entry;
    }
    uint32_t number = tam_registry_count(registry);
    do {
        if (!ensure_page(registry, page_of(number)))
            return NULL;
    } while (!__atomic_compare_exchange_n(&registry->count, &number, number + 1, true,
                                          __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    struct tam_registry_entry *entry = tam_registry_at(registry, number);
    entry->number = number;
    return entry;
}

void tam_registry_give(struct tam_registry *registry, struct tam_registry_entry *entry)
{
    uint64_t list = __atomic_load_n(&registry->free_list, __ATOMIC_RELAXED);
    do
        __atomic_store_n(&entry->next_free, (uint32_t)list, __ATOMIC_RELAXED);
    while (!set_first_free(registry, &list, entry->number + 1));
}
