#include "roots/stacks/linux/peek.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { FUTEX_CMP_REQUEUE_PRIVATE = 132 };

bool tam_is_readable(const void *address)
{
    // Makes the kernel compare the word, then wake and move no waiters.
    uintptr_t word = tam_align_down((uintptr_t)address, sizeof(uint32_t));
    return tam_syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0) != -EFAULT;
}

static bool probe_and_copy(tam_word *to, const tam_word *from, size_t bytes)
{
    size_t page = tam_os_page_size();
    for (uintptr_t at = (uintptr_t)from; at < (uintptr_t)from + bytes;
         at = tam_align_down(at, page) + page)
        if (!tam_is_readable((const void *)at))
            return false;
    // Not memcpy, which a sanitizer would intercept and find fault with.
    for (size_t i = 0; i < bytes / sizeof *to; i++)
        to[i] = __atomic_load_n(&from[i], __ATOMIC_RELAXED);
    return true;
}

bool tam_peek(void *to, const void *from, size_t bytes)
{
    if ((uintptr_t)from > UINTPTR_MAX - bytes)
        return false;
    // Unlike a probe, this cannot race with an munmap by a thread that is not stopped. It names the
    // thread because the process's own number stops working when the main thread exits.
    struct iovec local = {to, bytes};
    struct iovec remote = {(void *)from, bytes};
    long copied =
        tam_syscall(SYS_process_vm_readv, tam_syscall(SYS_gettid), &local, 1, &remote, 1, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied == (long)bytes;
    return probe_and_copy(to, from, bytes);
}

bool tam_is_mapped(const char *begin, const char *end)
{
    unsigned char ignored[512];
    size_t page = tam_os_page_size();
    size_t step = sizeof ignored * page;
    uintptr_t low = tam_align_down((uintptr_t)begin, page);
    // From the top, because a stack's gap is there and gigabytes of other mappings may lie below.
    for (uintptr_t at = tam_align_up((uintptr_t)end, page); at > low; at -= tam_min(step, at - low))
        if (tam_syscall(SYS_mincore, at - tam_min(step, at - low), tam_min(step, at - low),
                        ignored) < 0)
            return false;
    return true;
}

// An emulator answers for the first name itself, and leaves the second to the kernel.
static bool has_two_executables(void)
{
    char guest[256];
    char host[sizeof guest];
    long length = tam_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", guest, sizeof guest);
    long host_length =
        tam_syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", host, sizeof host);
    return length > 0 && host_length > 0 &&
           (length != host_length || memcmp(guest, host, (size_t)length) != 0);
}

bool tam_is_emulated(void)
{
    static bool known;
    static bool emulated;
    if (!known)
        emulated = has_two_executables();
    known = true;
    return emulated;
}
