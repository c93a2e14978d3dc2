// The stack of a thread is a root however the thread was started, until it exits.
#include "places.h"

#include <omp.h>
#include <process.h>
#include <thread>

static slot *stack_slots;
static HANDLE has_returned;

static slot *slots_on_stack()
{
    return stack_slots;
}

static DWORD WINAPI keep_on_stack(void *)
{
    slot slots[HELD + 4096]; // The first ones lie below any frame that the thread has later.
    stack_slots = slots;
    struct place place = {"", slots_on_stack, nullptr, nullptr};
    keep_place(&place);
    SetEvent(has_returned);
    return 0;
}

static void check_stack(const char *where, void (*start_keeper)())
{
    start_keeper();
    struct batch *left = check_keeper(where);
    send_keeper(EXIT);
    await(has_returned);
    // Nothing here can wait for each sort of thread to get out of the keeper's frame.
    for (int tries = 0; tries < 1000 && batch_dead(left) < HELD / 2; tries++)
        GC_gcollect(), Sleep(10);
    check_reclaimed(left);
}

static unsigned __stdcall for_beginthreadex(void *)
{
    return keep_on_stack(nullptr);
}

static void *for_pthread(void *)
{
    keep_on_stack(nullptr);
    return nullptr;
}

static void keep_in_openmp_team()
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        keep_on_stack(nullptr);
}

int main()
{
    has_returned = CreateEventW(nullptr, FALSE, FALSE, nullptr);
    expect_threads(2);
    check_stack("CreateThread",
                [] { CreateThread(nullptr, 0, keep_on_stack, nullptr, 0, nullptr); });
    check_stack("_beginthreadex",
                [] { _beginthreadex(nullptr, 0, for_beginthreadex, nullptr, 0, nullptr); });
    check_stack("_beginthread",
                [] { _beginthread([](void *) { keep_on_stack(nullptr); }, 0, nullptr); });
    check_stack("pthread_create", [] { pthread_detach(start(for_pthread, 0)); });
    check_stack("std::thread", [] { std::thread(keep_on_stack, nullptr).detach(); });
    check_stack("OpenMP", [] { std::thread(keep_in_openmp_team).detach(); });
    check_stack("QueueUserWorkItem", [] { QueueUserWorkItem(keep_on_stack, nullptr, 0); });
    check_stack("the thread pool", [] {
        TrySubmitThreadpoolCallback([](PTP_CALLBACK_INSTANCE, void *) { keep_on_stack(nullptr); },
                                    nullptr, nullptr);
    });
}
