#include "gc/run/usage_check.h"

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Stores the file's real path, from which the loader works out $ORIGIN.
static bool find_program(const char *name, char path[PATH_MAX], struct stat *file)
{
    if (strchr(name, '/'))
        return realpath(name, path) && stat(path, file) == 0 && S_ISREG(file->st_mode);
    const char *list = getenv("PATH");
    for (const char *folder = list ? list : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%.*s%s/%s", length, folder, length ? "" : ".", name);
        if (access(candidate, X_OK) == 0 && realpath(candidate, path) && stat(path, file) == 0 &&
            S_ISREG(file->st_mode))
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

enum linkage { UNKNOWN, NOT_64_BIT, STATIC, DYNAMIC };

// For a dynamic program, also stores the path of its loader.
static enum linkage read_linkage(int fd, char loader[PATH_MAX])
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return UNKNOWN;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return NOT_64_BIT;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment)
            return UNKNOWN;
        if (segment.p_type != PT_INTERP)
            continue;
        ssize_t length = pread(fd, loader, PATH_MAX, (off_t)segment.p_offset);
        return length > 0 && memchr(loader, '\0', (size_t)length) ? DYNAMIC : UNKNOWN;
    }
    return STATIC;
}

// Has the loader list what the program would load, directly or not, which runs none of that code.
// Returns NULL if it could not.
static char *list_libraries(char *loader, char *program)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    char *command[] = {loader, "--list", program, NULL};
    int error = posix_spawn(&child, loader, &actions, NULL, command, environ);
    close(ends[1]);

    FILE *output = fdopen(ends[0], "r");
    char *list = NULL;
    size_t capacity = 0;
    bool listed = output && getdelim(&list, &capacity, '\0', output) > 0;
    if (output)
        fclose(output);
    if (!error)
        waitpid(child, NULL, 0);
    return listed ? list : NULL;
}

// A line of the list is "\tNAME => PATH (ADDRESS)". Returns a copy of the path, or NULL.
static char *listed_path(const char *list, const char *line_start)
{
    const char *path = strstr(list, line_start);
    if (!path)
        return NULL;
    path += strlen(line_start);
    const char *end = strstr(path, " (0x");
    return end ? strndup(path, (size_t)(end - path)) : NULL;
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void check_libraries(const char *name, const char *list, const char *library,
                            bool gets_malloc)
{
    char *found = listed_path(list, "\tlibgc.so.1 => ");
    if (gets_malloc ? !found : strstr(list, "libtamis.so.0") != NULL)
        return;
    if (!found)
        warnx("%s does not link libgc.so.1 dynamically; only what it loads or starts later can use "
              "Tamis",
              name);
    else if (!is_same_file(found, library))
        warnx(
            "%s will not use Tamis, because its run path selects %s; LD_PRELOAD=%s overrides that",
            name, found, library);
}

void warn_unless_it_loads(const char *name, const char *library, bool gets_malloc)
{
    char path[PATH_MAX], loader[PATH_MAX];
    struct stat file;
    if (!find_program(name, path, &file) || access(path, X_OK) != 0)
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    enum linkage linkage = read_linkage(fd, loader);
    close(fd);

    bool changes_id = (file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                      (file.st_mode & S_ISGID && file.st_gid != getgid());
    if (linkage == NOT_64_BIT) {
        warnx("%s is not a 64-bit program, so it cannot use Tamis", name);
    } else if (linkage == STATIC) {
        warnx("%s is linked statically, so it cannot use %s from Tamis", name,
              gets_malloc ? "malloc" : "libgc.so.1");
    } else if (linkage == DYNAMIC && changes_id) {
        warnx("%s is set-id, so it ignores the library path and will not use Tamis", name);
    } else if (linkage == DYNAMIC) {
        char *list = list_libraries(loader, path);
        if (list)
            check_libraries(name, list, library, gets_malloc);
    }
}
