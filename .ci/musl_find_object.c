// Debian's musl-gcc links the unwinder that was built for glibc, which calls this to find the
// unwind table for an address. A toolchain that was built for musl has no need of it.
#include <link.h>
#include <stddef.h>

// The start of glibc's struct dl_find_object on 64-bit targets. The unwinder reads only the last.
struct found_object {
    unsigned long long flags;
    void *map_start, *map_end, *link_map, *eh_frame;
};

struct search {
    uintptr_t address;
    void *eh_frame;
};

static int search_module(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    int contains = 0;
    search->eh_frame = NULL;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        uintptr_t begin = module->dlpi_addr + segment->p_vaddr;
        contains |= segment->p_type == PT_LOAD && search->address - begin < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->eh_frame = (void *)begin;
    }
    return contains;
}

__attribute__((visibility("hidden"))) int _dl_find_object(void *address, struct found_object *found)
{
    struct search search = {.address = (uintptr_t)address};
    if (!dl_iterate_phdr(search_module, &search))
        return -1;
    *found = (struct found_object){.eh_frame = search.eh_frame};
    return 0;
}
