#include "roots/stacks/peek.h"

#include "gc/os/memory.h"
#include "gc/os/message.h"
#include "gc/os/system.h"
#include "roots/stacks/linux/valgrind.h"
#include "roots/threads/linux/detours.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { FUTEX_CMP_REQUEUE_PRIVATE = 132, NO_SUCH_MASK_OPERATION = -1, KERNEL_MASK_BYTES = 8 };

// How the kernel is asked to copy. A thread that is not stopped may unmap the memory at any moment,
// so a load of our own needs a guard, which takes ten system calls.
struct channel {
    enum { UNCHOSEN, BY_THREAD_ID, BY_MEMORY_FILE, NONE } way;
    long number; // The thread's, or the file's.
};

static _Thread_local bool in_series;
static _Thread_local struct channel series_channel;

// Makes the kernel compare the word, then wake and move no waiters.
static long compare_in_kernel(uintptr_t word)
{
    return tam_syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0);
}

static long copy_by_thread_id(long thread, void *to, const void *from, size_t bytes)
{
    struct iovec local = {to, bytes};
    struct iovec remote = {(void *)from, bytes};
    return tam_syscall(SYS_process_vm_readv, thread, &local, 1, &remote, 1, 0);
}

bool tam_is_readable(const void *address)
{
    // Valgrind would report the probes below as the program's errors, but lets a copy pass.
    if (tam_under_valgrind) {
        long copied = copy_by_thread_id(tam_syscall(SYS_gettid), &(char){0}, address, 1);
        if (copied > 0 || copied == -EFAULT)
            return copied > 0;
    }
    uintptr_t word = tam_align_down((uintptr_t)address, sizeof(tam_word));
    long result = compare_in_kernel(word);
    if (result == 0 || result == -EAGAIN)
        return true;
    static const uint32_t zero;
    if (result == -EFAULT && compare_in_kernel((uintptr_t)&zero) == 0)
        return false;
    // The call is being refused. This one reads its argument before it rejects the operation.
    return word != 0 && tam_syscall(SYS_rt_sigprocmask, NO_SUCH_MASK_OPERATION, word, NULL,
                                    KERNEL_MASK_BYTES) != -EFAULT;
}

size_t tam_readable_bytes(const void *from, size_t bytes)
{
    size_t page = tam_os_page_size();
    size_t done = 0;
    while (done < bytes && tam_is_readable((const char *)from + done))
        done += page - ((uintptr_t)from + done) % page;
    return tam_min(done, bytes);
}

// A filter may kill the process for calling process_vm_readv, as systemd's `~@ipc` does, and
// nothing tells which calls it allows. Both ways name the thread, because the process's own number
// stops working when the main thread exits.
static struct channel open_channel(void)
{
    long filter_mode = tam_syscall(SYS_prctl, PR_GET_SECCOMP);
    if (filter_mode == 0)
        return (struct channel){BY_THREAD_ID, tam_syscall(SYS_gettid)};
    // This is qemu-user's answer, and the file would show the emulator's addresses.
    if (filter_mode == -EINVAL)
        return (struct channel){.way = NONE};
    long file = tam_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    return (struct channel){file < 0 ? NONE : BY_MEMORY_FILE, file};
}

static void close_channel(struct channel *channel)
{
    if (channel->way == BY_MEMORY_FILE)
        tam_syscall(SYS_close, channel->number);
    channel->way = UNCHOSEN;
}

// Returns how many bytes were copied, or minus an error number. The rest may be readable all the
// same.
static long copy_in_kernel(const struct channel *channel, void *to, const void *from, size_t bytes)
{
    if (channel->way == BY_THREAD_ID)
        return copy_by_thread_id(channel->number, to, from, bytes);
    // The file reads through PROT_NONE, as a debugger may.
    if (channel->way == BY_MEMORY_FILE)
        return tam_syscall(SYS_pread64, channel->number, to, tam_readable_bytes(from, bytes), from);
    return -ENOSYS;
}

size_t tam_peek_some(void *to, const void *from, size_t bytes)
{
    tam_assert(bytes % sizeof(tam_word) == 0);
    bytes = tam_min(bytes, UINTPTR_MAX - (uintptr_t)from);
    struct channel own_channel = {.way = UNCHOSEN};
    struct channel *channel = in_series ? &series_channel : &own_channel;
    if (channel->way == UNCHOSEN)
        *channel = open_channel();
    long copied = copy_in_kernel(channel, to, from, bytes);
    close_channel(&own_channel);
    size_t done = copied > 0 ? (size_t)copied : 0;
    if (done == bytes)
        return done;
    // The kernel would not copy, or the memory is of a special sort, or it has only just been
    // mapped. The probe spares a debugger the fault, unless the memory is unmapped just after it.
    size_t words = tam_readable_bytes((const char *)from + done, bytes - done) / sizeof(tam_word);
    if (words)
        words = tam_detours_guard_copy((tam_word *)((char *)to + done),
                                       (const tam_word *)((const char *)from + done), words);
    return done + words * sizeof(tam_word);
}

bool tam_peek(void *to, const void *from, size_t bytes)
{
    return tam_peek_some(to, from, bytes) == bytes;
}

void tam_peek_begin_series(void)
{
    in_series = true;
}

void tam_peek_end_series(void)
{
    in_series = false;
    close_channel(&series_channel);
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
    static enum { UNASKED, NATIVE, EMULATED } answer;
    if (__atomic_load_n(&answer, __ATOMIC_RELAXED) == UNASKED)
        __atomic_store_n(&answer, has_two_executables() ? EMULATED : NATIVE, __ATOMIC_RELAXED);
    return __atomic_load_n(&answer, __ATOMIC_RELAXED) == EMULATED;
}
