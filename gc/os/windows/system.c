#include "gc/os/system.h"

#include "gc/os/limits.h"
#include "gc/os/windows/api.h"

#include <limits.h>

static enum { UNKNOWN, WINDOWS, WINE } host;

// At load, since asking takes the loader's lock.
__attribute__((constructor(101))) static void identify_host(void)
{
    TAM_KEEP_LAST_ERROR();
    if (host == UNKNOWN)
        host = GetProcAddress(GetModuleHandleA("ntdll.dll"), "wine_get_version") ? WINE : WINDOWS;
}

bool tam_host_is_wine(void)
{
    identify_host(); // In case a constructor of the program's has come first.
    return host == WINE;
}

int tam_os_thread_id(void)
{
    return (int)GetCurrentThreadId();
}

void tam_os_thread_name(int id, char *name, size_t capacity)
{
    TAM_KEEP_LAST_ERROR();
    struct {
        USHORT bytes, capacity;
        WCHAR *text;
        WCHAR storage[256];
    } given;
    char text[3 * TAM_COUNT(given.storage)];
    int length = 0;
    HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, (DWORD)id);
    if (thread &&
        NtQueryInformationThread(thread, TAM_THREAD_NAME, &given, sizeof given, NULL) >= 0)
        length = WideCharToMultiByte(CP_UTF8, 0, given.text, given.bytes / (int)sizeof(WCHAR), text,
                                     sizeof text, NULL, NULL);
    if (thread)
        CloseHandle(thread);
    (void)snprintf(name, capacity, "%.*s", length, length ? text : "");
}

// No call that the collector makes here is a cancellation point.
int tam_os_defer_cancellation(void)
{
    return 0;
}

void tam_os_restore_cancellation(int state)
{
    (void)state;
}

uint64_t tam_now_ns(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)count.QuadPart;
    uint64_t per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * TAM_NS_PER_S + ticks % per_second * TAM_NS_PER_S / per_second;
}

static uint64_t ns_of(FILETIME time)
{
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

uint64_t tam_process_cpu_ns(void)
{
    FILETIME unused;
    FILETIME kernel = {0};
    FILETIME user = {0};
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
    return ns_of(kernel) + ns_of(user);
}

void tam_os_yield(void)
{
    SwitchToThread();
}

int tam_os_processor(void)
{
    return (int)GetCurrentProcessorNumber();
}

// Handles do not run out before memory does.
size_t tam_os_descriptor_limit(void)
{
    return INT_MAX;
}

bool tam_os_descriptor_is_open(size_t number)
{
    (void)number;
    return false;
}

size_t tam_os_processors(void)
{
    DWORD_PTR allowed = 0;
    DWORD_PTR present;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
    // The mask is empty for a process that spans several groups of processors.
    return allowed ? (size_t)__builtin_popcountll(allowed)
                   : tam_max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

// There are no control groups. A job's limit makes a mapping fail, which leads to a collection.
void tam_os_choose_group(void)
{
}

size_t tam_os_memory_room(void)
{
    return SIZE_MAX;
}
