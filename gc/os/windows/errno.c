// Wine's C library frees a thread's errno when the loader tells it that the thread is exiting, and
// goes on giving out its address. The program's own destructors run later and may allocate. Putting
// errno back would then write to whatever has taken its place, so from the first news of its exit a
// thread uses a stand-in.
#include "gc/os/windows/api.h"

static _Thread_local struct {
    bool is_in_use;
    int value;
} stand_in;

static void NTAPI note_exit(void *module, DWORD reason, void *reserved)
{
    (void)module, (void)reserved;
    if (reason == DLL_THREAD_DETACH && tam_host_is_wine())
        stand_in.is_in_use = true;
}

// Before any destructor of this module's.
TAM_LOADER_HOOK(note_exit, "AT");

int *tam_errno_place(void)
{
    return stand_in.is_in_use ? &stand_in.value : _errno();
}
