#include "gc/malloc/kernel_words.h"

#include "gc/os/linux/lines.h"
#include "gc/os/linux/rings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

struct search {
    tam_word_vector *words;
    long directory;
    bool has_ring;
    bool has_failed;
};

// A watch's line is "tfd: 5 events: 19 data: 55d0c0de1230 pos:0 ...".
static bool read_watch(char *line, void *context)
{
    static const char label[] = " data:";
    struct search *search = context;
    const char *data = strncmp(line, "tfd:", 4) == 0 ? strstr(line, label) : NULL;
    if (data && !tam_vector_push(search->words, strtoul(data + strlen(label), NULL, 16)))
        search->has_failed = true;
    return true;
}

static void examine(struct search *search, const char *number)
{
    char name[32] = "";
    long result = tam_syscall(SYS_readlinkat, search->directory, number, name, sizeof name - 1);
    search->has_failed |= result < 0 && result != -ENOENT && result != -ENAMETOOLONG;
    search->has_ring |= strcmp(name, TAM_RING_NAME) == 0;
    if (strcmp(name, "anon_inode:[eventpoll]") != 0)
        return;
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/thread-self/fdinfo/%.16s", number);
    if (!tam_visit_lines(path, read_watch, search))
        search->has_failed = true;
}

bool tam_kernel_words_find(tam_word_vector *words, bool *are_all)
{
    struct search search = {.words = words,
                            .directory = tam_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/fd",
                                                     O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (search.directory < 0)
        return false;
    char entries[4096] __attribute__((aligned(8)));
    long bytes;
    while ((bytes = tam_syscall(SYS_getdents64, search.directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < bytes;) {
            const struct dirent *entry = (const void *)(entries + at);
            at += entry->d_reclen;
            if (entry->d_name[0] != '.')
                examine(&search, entry->d_name);
        }
    }
    tam_syscall(SYS_close, search.directory);
    *are_all = !search.has_ring;
    return bytes == 0 && !search.has_failed;
}
