// A std::thread's thread_local object is a root from its constructor through its destructor.
#include <thread>

#include "case.h"

namespace
{

struct Cache {
    slot slots[HELD];
    batch *held;

    Cache()
    {
        held = hold("thread_local object", slots, HELD);
    }

    ~Cache()
    {
        check_after_collection();
    }

    void check_after_collection()
    {
        meet();
        meet(); // The main thread has collected.
        check_held(held, slots);
    }
};

thread_local Cache cache;

} // namespace

int main()
{
    GC_INIT();
    expect_threads(2);
    std::thread worker([] { cache.check_after_collection(); });
    for (int phase = 0; phase < 2; phase++) { // The thread's body, then the destructor.
        meet();
        collect();
        meet();
    }
    worker.join();
    return pass();
}
