// How a thread comes by its record, and what it does as it exits.
#include "roots/threads/thread.h"

#include "gc/os/system.h"
#include "gc/os/windows/api.h"
#include "roots/stacks/peek.h"
#include "roots/stacks/windows/stack.h"
#include "roots/threads/activity.h"
#include "roots/threads/windows/starts.h"
#include "roots/threads/windows/stop.h"

#include <string.h>

// From the linker: the start of this module.
extern IMAGE_DOS_HEADER __ImageBase;

void tam_thread_claim_record(void)
{
    TAM_KEEP_LAST_ERROR();
    TAM_SCOPE_OF(&tam_threads_lock, scope);
    struct tam_thread *thread = tam_thread_by_id(tam_os_thread_id());
    HANDLE handle;
    if (!thread && DuplicateHandle(GetCurrentProcess(), GetCurrentThread(), GetCurrentProcess(),
                                   &handle, TAM_THREAD_ACCESS, FALSE, 0))
        thread = tam_thread_adopt(tam_os_thread_id(), handle);
    if (!thread)
        return;
    thread->block = tam_own_thread_block();
    thread->claimed = true;
    tam_self = thread;
}

bool tam_thread_is_gone(const struct tam_thread *thread)
{
    return WaitForSingleObject(thread->handle, 0) == WAIT_OBJECT_0;
}

void tam_thread_note_burial(struct tam_thread *thread)
{
    CloseHandle(thread->handle);
}

// Results are kept track of apart from the records: see starts.h.
bool tam_thread_may_await_join(struct tam_thread *thread)
{
    (void)thread;
    return false;
}

void tam_threads_check_process(void)
{
}

size_t tam_thread_read_nearby(const struct tam_thread *thread, tam_word words[TAM_NEARBY_WORDS])
{
    size_t count = tam_min(thread->register_count, TAM_GENERAL_REGISTERS);
    memcpy(words, thread->register_words, count * sizeof *words);
    const char *sp = tam_stack_pointer_of(thread);
    size_t bytes = (TAM_NEARBY_WORDS - count) * sizeof *words;
    if (sp <= thread->stated_top)
        bytes = tam_min(bytes, (size_t)(thread->stated_top - sp));
    return count + tam_peek_some(words + count, sp, bytes) / sizeof *words;
}

static void NTAPI note_exit(void *module, DWORD reason, void *reserved)
{
    (void)module, (void)reserved;
    if (reason != DLL_THREAD_DETACH)
        return;
    if (tam_self)
        tam_opt_in(); // For the destructors that are still to come.
    tam_results_note_own();
    tam_stacks_seal_own();
}

TAM_LOADER_HOOK(note_exit, "T");

// The helpers, and other modules' threads, may be in the library's code at any time.
__attribute__((constructor(101))) static void stay_loaded(void)
{
    HMODULE module;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&__ImageBase, &module);
}
