// Every form of `new` and `delete`, for the cases of both libraries that supply them.
#pragma once

#include "../case.h"

#include <new>

static int handler_calls;

static void give_up_at_the_third_call()
{
    if (++handler_calls == 3)
        std::set_new_handler(nullptr);
}

template <class Make, class End> static void check_form(size_t alignment, Make make, End end)
{
    const size_t bytes = HELD * sizeof(slot);
    void *memory = make(bytes);
    CHECK(reinterpret_cast<uintptr_t>(memory) % alignment == 0, "`new` is misaligned");
    batch *held = hold("memory from `new`", static_cast<slot *>(memory), HELD);
    collect();
    check_held(held, static_cast<slot *>(memory));
    end(memory, bytes);
    check_reclaimed(held);

    handler_calls = 0;
    std::set_new_handler(give_up_at_the_third_call);
    volatile size_t too_much = PTRDIFF_MAX / 2;
    try {
        CHECK(!make(too_much), "`new` found more memory than there is");
    } catch (const std::bad_alloc &) {
        CHECK(!std::get_new_handler(), "`new` threw before its handler gave up");
    }
    CHECK(handler_calls == 3, "the new handler was called %d times", handler_calls);
}

#define CHECK_FORM(alignment, make, end)                                                           \
    check_form(                                                                                    \
        alignment, [](size_t n) { return make; }, [](void *p, [[maybe_unused]] size_t n) { end; })

static void check_every_form()
{
    static constexpr std::align_val_t wide{512};
    CHECK_FORM(16, operator new(n), operator delete(p));
    CHECK_FORM(16, operator new[](n), operator delete[](p));
    CHECK_FORM(16, operator new(n, std::nothrow), operator delete(p, n));
    CHECK_FORM(16, operator new[](n, std::nothrow), operator delete[](p, n));
    CHECK_FORM(512, operator new(n, wide), operator delete(p, n, wide));
    CHECK_FORM(512, operator new[](n, wide), operator delete[](p, wide));
    CHECK_FORM(512, operator new(n, wide, std::nothrow), operator delete(p, wide));
}
