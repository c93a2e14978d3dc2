#include "tests/support/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static char *read_and_close(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    CHECK(size >= 0, "lseek: %s", strerror(errno));
    char *text = calloc((size_t)size + 1, 1);
    CHECK(text && pread(fd, text, (size_t)size, 0) == size, "cannot read a child's output");
    close(fd);
    return text;
}

// Appending, so that several processes can share it.
static int new_capture(void)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    CHECK(fd >= 0 && fcntl(fd, F_SETFL, O_APPEND) == 0, "memfd_create: %s", strerror(errno));
    return fd;
}

// LD_PRELOAD splits at spaces, which the checkout's path may have. The library path does not.
static void move_preload_folder_to_library_path(void)
{
    char *preload = getenv("LD_PRELOAD"), *path;
    if (!preload || preload[0] != '/' || strchr(preload, ':'))
        return;
    char *name = strrchr(preload, '/') + 1, *rest = getenv("LD_LIBRARY_PATH");
    int length = (int)(name - preload);
    CHECK(asprintf(&path, "%.*s:%s", length, preload, rest ? rest : "/") > 0, "out of memory");
    setenv("LD_LIBRARY_PATH", path, 1);
    setenv("LD_PRELOAD", name, 1);
}

static void execute(const char *const *words)
{
    for (; *words && **words != '/' && strchr(*words, '='); words++)
        putenv((char *)*words);
    CHECK(*words, "the command names no program");
    move_preload_folder_to_library_path();
    execvp(*words, (char *const *)words);
    fail("cannot run %s: %s", *words, strerror(errno));
}

static struct outcome run(const char *const *words, void (*function)(void))
{
    int out = new_capture();
    int err = new_capture();
    fflush(NULL);
    pid_t child = fork();
    CHECK(child >= 0, "fork: %s", strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        if (function)
            function();
        else
            execute(words);
        fflush(NULL);
        _exit(0);
    }
    int status;
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child, "waitpid: %s", strerror(errno));
    return (struct outcome){
        .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .out = read_and_close(out),
        .err = read_and_close(err),
    };
}

struct outcome run_command(const char *const *words)
{
    return run(words, NULL);
}

struct outcome run_function(void (*function)(void))
{
    return run(NULL, function);
}
