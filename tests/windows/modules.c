// Usage: modules DLL...
// The data sections and the TLS of the program and of each DLL are roots, until FreeLibrary.
#include "places.h"
#include "tests/support/system.h"

typedef slot *slots_function(void);
slots_function data_slots, bss_slots, native_slots, emulated_slots;

static const char *const names[] = {"data_slots", "bss_slots", "native_slots", "emulated_slots"};
enum { SORTS = 4, FIRST_PER_THREAD = 2, CYCLES = 3 };

static void check_module(slots_function *const functions[SORTS])
{
    for (size_t i = 0; i < SORTS; i++) {
        if (i < FIRST_PER_THREAD)
            check_slots(names[i], functions[i]());
        else
            check_place((struct place){.name = names[i], .slots = functions[i]});
    }
}

static void check_dll(const char *path)
{
    printf("%s\n", path);
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        void *module = load(path);
        slots_function *functions[SORTS];
        struct batch *batches[SORTS];
        for (size_t i = 0; i < SORTS; i++)
            functions[i] = (slots_function *)symbol(module, names[i]);
        CHECK(!functions[SORTS - 1]()[0], "a variable has kept its value from an earlier load");
        if (cycle == 0)
            check_module(functions);
        for (size_t i = 0; i < SORTS; i++)
            batches[i] = hold(names[i], functions[i](), HELD);
        collect();
        for (size_t i = 0; i < SORTS; i++)
            check_held(batches[i], functions[i]());
        // libgcc never frees the values of an unloaded module.
        if (!strstr(path, "slots-tamis"))
            drop(functions[SORTS - 1](), HELD);
        dlclose(module);
        CHECK(!GetModuleHandleA(path), "the module is still loaded");
        for (size_t i = 0; i < SORTS; i++)
            check_reclaimed(batches[i]);
    }
}

static void check_protected_data(void)
{
    static _Alignas(4096) slot page[4096 / sizeof(slot)];
    struct batch *b = hold("a page of data that was made read-only", page, HELD);
    DWORD before;
    CHECK(VirtualProtect((void *)page, sizeof page, PAGE_READONLY, &before), "cannot protect");
    collect();
    check_held(b, page);
    VirtualProtect((void *)page, sizeof page, PAGE_NOACCESS, &before);
    check_reclaimed(b);
}

int main(int argc, char **argv)
{
    check_module((slots_function *[]){data_slots, bss_slots, native_slots, emulated_slots});
    check_protected_data();
    CHECK(argc > 1, "usage: modules DLL...");
    for (int i = 1; i < argc; i++)
        check_dll(argv[i]);
}
