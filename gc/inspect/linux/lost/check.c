#include "gc/inspect/linux/lost/check.h"

#include "gc/inspect/linux/lost/errors.h"
#include "gc/inspect/linux/lost/report.h"
#include "gc/inspect/linux/lost/roots.h"
#include "gc/inspect/linux/lost/stacks.h"
#include "gc/os/files.h"
#include "gc/os/settings.h"
#include "gc/os/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_FRAMES = 16 };

// glibc lets an exit handler call exit, and then goes on with the new status.
#ifdef __GLIBC__
enum { EXIT_NESTS = true };
#else
enum { EXIT_NESTS = false };
#endif

// A static program has no use for them, and its linker would warn.
#pragma weak dlopen
#pragma weak dlsym

int register_exit_handler(void (*handler)(void *), void *argument,
                          void *module) __asm__("__cxa_atexit");

static int first_process;
static size_t status; // For a process that has leaked, or 0 to leave its own.
static struct tam_output text_file = {.what = "leak report"};
static struct tam_output profile_file = {.what = "leak profile"};

static bool is_wanted(void)
{
    static bool is_read;
    static bool wanted;
    if (!is_read)
        tam_setting_flag("TAMIS_LEAKS", &wanted);
    is_read = true;
    return wanted;
}

bool tam_leak_check_begin(void)
{
    if (!is_wanted())
        return false;
    size_t frames = DEFAULT_FRAMES;
    tam_setting_count("TAMIS_LEAK_FRAMES", 1, TAM_MOST_STACK_FRAMES, &frames);
    tam_stacks_set_depth(frames);
    return true;
}

// For C++ in a program that has no runtime for it in sight: that may be a plug-in's, or be static.
static char *load_and_demangle(const char *name, char *buffer, size_t *capacity, int *outcome)
{
    void *runtime = dlopen && dlsym ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    tam_cxx_demangler = runtime ? (tam_demangler *)dlsym(runtime, "__cxa_demangle") : NULL;
    return tam_cxx_demangler ? tam_cxx_demangler(name, buffer, capacity, outcome) : NULL;
}

static void start_line(struct tam_buffer *text)
{
    tam_buffer_print(text, "Tamis: process %d (", getpid());
    tam_buffer_add_text(text, tam_known_modules_count() ? tam_known_module(1)->path : "?");
    tam_buffer_print(text, ") ");
}

static void add_summary(struct tam_buffer *text, const struct tam_lost_report *report)
{
    start_line(text);
    if (!report->direct.blocks) {
        tam_buffer_print(text, "has no leaks\n");
        return;
    }
    tam_buffer_print(text, "leaked ");
    tam_lost_sum_print(text, report->direct);
    tam_buffer_print(text, " directly, and ");
    tam_lost_sum_print(text, report->indirect);
    tam_buffer_print(text, " indirectly\n");
}

// Frees the buffer. A failure is added to `errors`, since standard error may be gone.
static bool save(struct tam_output *file, struct tam_buffer contents, struct tam_buffer *errors)
{
    static char path[PATH_MAX];
    int error = tam_output_path(file, path, sizeof path) ? tam_buffer_write(&contents, path, false)
                                                         : ENAMETOOLONG;
    tam_vector_free(&contents.bytes);
    if (error) {
        tam_buffer_print(errors, "Tamis: cannot write the %s to \"", file->what);
        tam_buffer_add_text(errors, path);
        tam_buffer_print(errors, "\": %s\n", strerror(error));
    }
    return !error;
}

static void add_report(struct tam_buffer *text, const struct tam_lost_report *report,
                       const struct tam_malloc_trace *trace)
{
    if (report->direct.blocks) {
        start_line(text);
        tam_buffer_print(text, "has lost blocks from malloc\n");
        tam_lost_report_print(report, text);
        if (!trace->is_exact)
            tam_buffer_print(text,
                             "\nSome may only seem lost: a thread that was not stopped, or an "
                             "io_uring, may hold them.\n");
        tam_buffer_print(text, "\n");
    }
    add_summary(text, report);
}

// Adds to `errors` what is for standard error. Returns whether there are leaks, or may be.
static bool check(struct tam_buffer *errors)
{
    struct tam_malloc_trace trace = {.visit_roots = tam_lost_roots_visit};
    struct tam_lost_blocks lost = {0};
    struct tam_lost_report report;
    bool is_traced = tam_malloc_trace(&trace, tam_lost_blame, &lost);
    TAM_SCOPE_OF(&tam_naming_lock, scope);
    tam_known_modules_update();
    if (!is_traced || !lost.is_complete || !tam_lost_report_make(&report, &lost)) {
        start_line(errors);
        tam_buffer_print(errors,
                         "cannot be checked for leaks: a thread cannot be stopped, /proc is "
                         "missing or an emulator's, or memory is exhausted\n");
        return true;
    }
    if (!report.direct.blocks && getpid() != first_process)
        return false;
    if (!tam_cxx_demangler)
        tam_cxx_demangler = load_and_demangle;
    if (profile_file.pattern)
        save(&profile_file, tam_lost_report_encode(&report), errors);
    struct tam_buffer text = {0};
    if (text_file.pattern)
        add_report(&text, &report, &trace);
    if (!text_file.pattern || !save(&text_file, text, errors))
        add_report(errors, &report, &trace);
    return report.direct.blocks;
}

// A reader that has gone must not change how the program ends.
static void print(const struct tam_buffer *errors)
{
    int fd = errors->bytes.count ? tam_errors_find() : -1;
    struct sigaction before;
    if (fd < 0 || sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before) != 0)
        return;
    tam_write_all(fd, errors->bytes.items, errors->bytes.count);
    sigaction(SIGPIPE, &before, NULL);
}

// The program has its own malloc, or was not started with ours.
static bool is_bypassed(void)
{
    size_t before = tam_stacks_count();
    void *volatile probe = malloc(1);
    free(probe);
    return tam_stacks_count() == before;
}

static void check_at_exit(void *unused)
{
    (void)unused;
    tam_os_defer_cancellation();
    tam_lost_roots_note_exit(check_at_exit);
    struct tam_buffer errors = {0};
    bool fails = false;
    if (is_bypassed()) {
        tam_known_modules_update();
        start_line(&errors);
        tam_buffer_print(&errors, "cannot be checked for leaks: its malloc is not Tamis's\n");
    } else {
        fails = check(&errors);
    }
    print(&errors);
    if (!fails || !status)
        return;
    if (EXIT_NESTS)
        exit((int)status);
    (void)fflush(NULL);
    _exit((int)status);
}

static void choose_file(struct tam_output *file, const char *variable)
{
    const char *given = tam_setting_text(variable);
    file->first_process = first_process;
    if (given && !(file->pattern = tam_os_absolute_path(given)))
        tam_output_complain(file, given, errno);
}

static void forget_parent(void)
{
    int saved_errno = errno;
    tam_known_modules_forget_in_child();
    tam_stacks_forget_in_child();
    tam_errors_release_in_child();
    errno = saved_errno;
}

// A handler that is registered this early, and for no module, runs after all the program's, and on
// glibc after the modules' destructors too.
__attribute__((constructor(101))) static void prepare_for_exit(void)
{
    if (!is_wanted())
        return;
    int saved_errno = errno;
    // Not by changing the environment for children, since a shell keeps a copy of its own.
    size_t first = (size_t)getpid();
    tam_setting_count("TAMIS_LEAK_PROCESS", 1, INT_MAX, &first);
    first_process = (int)first;
    tam_setting_count("TAMIS_LEAK_STATUS", 1, UINT8_MAX, &status);
    choose_file(&text_file, "TAMIS_LEAK_REPORT");
    choose_file(&profile_file, "TAMIS_LEAK_PROFILE");
    tam_errors_remember();
    pthread_atfork(NULL, NULL, forget_parent);
    register_exit_handler(check_at_exit, NULL, NULL);
    errno = saved_errno;
}
