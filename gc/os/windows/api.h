// What Tamis uses of Windows: <windows.h>, a few calls of ntdll, and the thread environment block.
//
// A stopped thread may hold the loader's lock or a heap's. So code that can run during a stop makes
// only calls that go straight to the kernel.
#pragma once

#include "gc/os/base.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

enum { TAM_FIRST_TLS_SLOTS = 64, TAM_FURTHER_TLS_SLOTS = 1024 };

struct tam_process_block {
    char unused[0x38];
    CRITICAL_SECTION *lock;
};

// Compiled programs and debuggers rely on these offsets, so they do not change.
struct tam_thread_block {
    NT_TIB frames; // The bounds of the stack that the thread is on, and its fiber.
    char unused_1[0x20];
    char **module_tls; // By each module's index.
    struct tam_process_block *process;
    char unused_2[0x1410];
    char *stack_allocation;
    tam_word first_slots[TAM_FIRST_TLS_SLOTS];
    char unused_3[0x100];
    tam_word *further_slots;
    char unused_4[0x40];
    void *fiber_slots;
};

static_assert(offsetof(struct tam_thread_block, module_tls) == 0x58 &&
                  offsetof(struct tam_thread_block, first_slots) == 0x1480 &&
                  offsetof(struct tam_thread_block, fiber_slots) == 0x17c8,
              "the layout is the system's");

TAM_INLINE struct tam_thread_block *tam_own_thread_block(void)
{
    return (struct tam_thread_block *)tam_thread_token();
}

enum { TAM_THREAD_BASICS = 0, TAM_THREAD_NAME = 38 };

// Each returns a status, which is negative for an error.
DECLSPEC_IMPORT LONG NTAPI NtGetNextThread(HANDLE process, HANDLE thread, ACCESS_MASK access,
                                           ULONG attributes, ULONG flags, HANDLE *next);
DECLSPEC_IMPORT LONG NTAPI NtQueryInformationThread(HANDLE thread, int topic, void *answer,
                                                    ULONG capacity, ULONG *length);
// True once ExitProcess has killed all other threads.
DECLSPEC_IMPORT BOOLEAN NTAPI RtlDllShutdownInProgress(void);

TAM_INLINE void tam_restore_last_error(const DWORD *error)
{
    SetLastError(*error);
}

// Keeps GetLastError's answer until the enclosing block ends, as other code keeps errno.
#define TAM_KEEP_LAST_ERROR()                                                                      \
    const DWORD last_error __attribute__((cleanup(tam_restore_last_error), unused)) = GetLastError()

// The error number for a VirtualAlloc that has just failed.
TAM_INLINE int tam_mapping_error(void)
{
    return GetLastError() == ERROR_INVALID_ADDRESS ? EEXIST : ENOMEM;
}

// Wine builds on Linux's mappings, of which a process can have only so many. This takes no lock.
bool tam_host_is_wine(void);

TAM_INLINE bool tam_region_is_readable(const MEMORY_BASIC_INFORMATION *region)
{
    return region->State == MEM_COMMIT && region->Protect &&
           !(region->Protect & (PAGE_NOACCESS | PAGE_EXECUTE | PAGE_GUARD));
}
