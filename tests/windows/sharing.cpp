// Usage: sharing OWNER_DLL USER_DLL
// Modules that use different emulated-TLS runtimes agree on each variable that they share,
// whichever comes to it first, and it is a root. A variable that is not shared is in Tamis's pool.
#include "modules/shared.h"
#include "places.h"
#include "tests/support/system.h"

#include <mutex>
#include <stdexcept>
#include <tamis.h>
#include <thread>
#include <vector>

typedef slot *slots_function(int which);

static slots_function *first_user, *second_user;
static int chosen;

// So that it is not reached before its turn.
OUTLINE slot *slots_by_program(int which)
{
    return which ? libgccs_second : libgccs_first;
}

static void check_shared(const char *where, int which, slots_function *first,
                         slots_function *second)
{
    first_user = first, second_user = second, chosen = which;
    check_place({where, nullptr, [](size_t i, void *pointer) { first_user(chosen)[i] = pointer; },
                 [](size_t i) -> void * { return second_user(chosen)[i]; }});
}

// libstdc++ keeps the function to call in two variables, which inline code of the program's sets.
// Its exceptions rest on emulated TLS too.
static void call_once_and_throw()
{
    std::once_flag flag;
    int calls = 0;
    for (int i = 0; i < 2; i++)
        std::call_once(flag, [&] { calls++; });
    CHECK(calls == 1, "std::call_once made %d calls", calls);
    try {
        throw std::runtime_error("thrown");
    } catch (const std::exception &error) {
        collect();
        CHECK(strcmp(error.what(), "thrown") == 0, "an exception was damaged");
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: sharing OWNER_DLL USER_DLL");
    call_once_and_throw();
    std::vector<std::thread> threads(4);
    for (std::thread &thread : threads)
        thread = std::thread(call_once_and_throw);
    for (std::thread &thread : threads)
        thread.join();

    check_shared("libgcc's variable, used first by the program", 0, slots_by_program,
                 slots_by_libgcc);
    check_shared("libgcc's variable, used first by its DLL", 1, slots_by_libgcc, slots_by_program);

    auto *by_owner = (slots_function *)symbol(load(argv[1]), "slots_by_owner");
    by_owner(0);
    auto *by_user = (slots_function *)symbol(load(argv[2]), "slots_by_user");
    check_shared("an exported variable, used first by its DLL", 0, by_owner, by_user);
    check_shared("an exported variable, used first by another", 1, by_user, by_owner);

    static thread_local char large[1 << 20];
    CHECK(tamis_pool_size(large) >= sizeof large, "the program's own variable is not in the pool");
}
