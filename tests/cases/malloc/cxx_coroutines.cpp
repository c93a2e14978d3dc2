// A suspended C++20 coroutine holds its objects until it is destroyed.
// cc: g++ -std=c++20 -fcoroutines -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
#include "../case.h"

#include <coroutine>
#include <vector>

struct task {
    struct promise_type {
        void *yielded = nullptr;

        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        std::suspend_always yield_value(void *object)
        {
            yielded = object;
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
            abort();
        }
    };

    std::coroutine_handle<promise_type> handle;
};

static task keep(batch *held, size_t i)
{
    void *object = batch_object(held, i);
    co_yield nullptr;
    co_yield object;
}

int main()
{
    GC_INIT();
    batch *held = batch_new("a coroutine's frame", HELD);
    std::vector<task> tasks;
    for (size_t i = 0; i < HELD; i++) {
        tasks.push_back(keep(held, i));
        tasks[i].handle.resume();
    }
    collect();
    for (size_t i = 0; i < HELD; i++) {
        tasks[i].handle.resume();
        check_object(held, i, tasks[i].handle.promise().yielded);
        tasks[i].handle.destroy();
    }
    check_reclaimed(held);
    return pass();
}
