// Containers, closures, shared pointers, exceptions and threads' arguments hold objects for as long
// as they last.
// cc: g++ -std=c++17 -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
#include "../case.h"

#include <array>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <thread>
#include <unordered_map>
#include <vector>

// `put` stores object i, `get` finds it again, and `clear` ends whatever holds them.
template <class Put, class Get, class Clear>
static void check(const char *where, Put put, Get get, Clear clear)
{
    batch *held = batch_new(where, HELD);
    for (size_t i = 0; i < HELD; i++)
        put(i, batch_object(held, i));
    collect();
    for (size_t i = 0; i < HELD; i++)
        check_object(held, i, get(i));
    clear();
    check_reclaimed(held);
}

template <class Sequence> static void check_sequence(const char *where)
{
    auto items = std::make_unique<Sequence>();
    check(
        where, [&](size_t, void *object) { items->push_back(object); },
        [&](size_t i) { return *std::next(items->begin(), static_cast<long>(i)); },
        [&] { items.reset(); });
}

// Each holder is made by `wrap`, and opened by `unwrap`.
template <class Table, class Wrap, class Unwrap>
static void check_table(const char *where, Wrap wrap, Unwrap unwrap)
{
    Table table;
    check(
        where, [&](size_t i, void *object) { table.emplace(i, wrap(object)); },
        [&](size_t i) { return unwrap(table.at(i)); }, [&] { table.clear(); });
}

template <class Holder, class Wrap, class Unwrap>
static void check_holder(const char *where, Wrap wrap, Unwrap unwrap)
{
    check_table<std::map<size_t, Holder>>(where, wrap, unwrap);
}

struct error {
    slot details[HELD];
    batch *held = hold("an exception", details, HELD);
};

struct collects_while_unwinding {
    ~collects_while_unwinding()
    {
        collect();
    }
};

OUTLINE void raise_error()
{
    collects_while_unwinding guard;
    throw error();
}

OUTLINE batch *catch_error()
{
    std::exception_ptr kept;
    try {
        raise_error();
    } catch (error &caught) {
        collect();
        check_held(caught.held, caught.details);
        kept = std::current_exception();
    }
    collect();
    try {
        std::rethrow_exception(kept);
    } catch (error &caught) {
        check_held(caught.held, caught.details);
        return caught.held;
    }
}

struct alignas(256) aligned {
    void *object;
};

static void check_thread_arguments()
{
    using objects = std::array<void *, HELD>;
    objects given;
    batch *held = hold("a thread's arguments", given.data(), HELD);
    expect_threads(2);
    std::thread thread(
        [held](objects &&received) {
            meet();
            check_held(held, received.data());
        },
        given);
    drop(given.data(), HELD);
    collect();
    meet();
    thread.join();
}

int main()
{
    GC_INIT();
    check_sequence<std::vector<void *>>("a vector");
    check_sequence<std::deque<void *>>("a deque");
    check_sequence<std::list<void *>>("a list");
    auto same = [](void *object) { return object; };
    check_table<std::unordered_map<size_t, void *>>("a hash table", same, same);
    check_holder<std::function<void *()>>(
        "a closure",
        [](void *object) {
            return [too_big_to_be_inside = std::array<void *, 8>{object}] {
                return too_big_to_be_inside[0];
            };
        },
        [](auto &closure) { return closure(); });
    check_holder<std::shared_ptr<void *>>(
        "a shared pointer", [](void *object) { return std::make_shared<void *>(object); },
        [](auto &shared) { return *shared; });
    check_holder<std::unique_ptr<aligned>>(
        "an aligned object", [](void *object) { return new aligned{object}; },
        [](auto &owned) {
            CHECK(reinterpret_cast<uintptr_t>(owned.get()) % alignof(aligned) == 0, "misaligned");
            return owned->object;
        });
    check_reclaimed(catch_error());
    check_thread_arguments();
    return pass();
}
