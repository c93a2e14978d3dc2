// tamis-run: starts a program with Tamis in the place of Boehm's libgc.so.1.
//
// It ends in exec, so the program keeps this process, and with it the signals and the exit status.
#include "gc/os/settings.h"
#include "gc/run/snapshot.h"
#include "gc/run/usage_check.h"

#include <tamis.h>

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// As in env and timeout.
enum { OWN_FAILURE = 125, CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static const char help[] =
    "Usage: tamis-run [OPTION...] PROGRAM [ARGUMENT...]\n"
    "       tamis-run --snapshot PID\n"
    "Run a program that was built for Boehm's libgc.so.1, and its children, on Tamis.\n"
    "\n"
    "  --malloc             replace malloc and new, in any program, with memory that is scanned\n"
    "  --malloc=collect     also free the blocks that it leaks; not safe for every program\n"
    "  --leaks              at exit, list the blocks from malloc and new that any program has "
    "lost\n"
    "  --leak-report FILE   the same, to a file and not to standard error\n"
    "  --leak-profile FILE  also write them for pprof\n"
    "  --leak-status N      also make a process that has leaked exit with this status\n"
    "  --profile FILE       write a heap profile for pprof\n"
    "  --retention FILE     write a report of which roots keep how much, and by what paths\n"
    "  --every TIME         write those two every so often, as in 30s or 10min, and not only at "
    "exit\n"
    "  --snapshot PID       have a running process write them now\n"
    "  --trace FILE         write a timeline of the collections, as a Chrome trace\n"
    "  --stats              print a summary of the collections at exit\n"
    "  --help               print this text\n"
    "  --version            print the version\n"
    "\n"
    "The exit status is the program's, or 127 if it is not found, 126 if it cannot\n"
    "be run, and 125 if tamis-run itself fails.\n";

static bool wants_malloc;
static bool wants_leaks;

__attribute__((format(printf, 1, 2))) static char *format(const char *form, ...)
{
    va_list arguments;
    va_start(arguments, form);
    char *text;
    if (vasprintf(&text, form, arguments) < 0)
        err(OWN_FAILURE, "out of memory");
    va_end(arguments);
    return text;
}

static void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        err(OWN_FAILURE, "cannot set %s", name);
}

// Returns 0 or an error number, and leaves the file as it was.
static int check_writable(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0) {
        if (S_ISDIR(file.st_mode))
            return EISDIR;
        return access(path, W_OK) == 0 ? 0 : errno;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return errno == EEXIST ? 0 : errno; // A link to a file that is yet to be made.
    close(fd);
    unlink(path);
    return 0;
}

static void refuse_if_taken(const char *what, const char *path)
{
    static struct output {
        const char *what;
        const char *path;
        const struct output *next;
    } const *outputs;
    for (const struct output *other = outputs; other; other = other->next)
        if (strcmp(other->path, path) == 0 && strcmp(other->what, what) != 0)
            errx(OWN_FAILURE, "the %s and the %s need different files", other->what, what);
    struct output *output = malloc(sizeof *output);
    if (!output)
        err(OWN_FAILURE, "out of memory");
    *output = (struct output){what, path, outputs};
    outputs = output;
}

// By its absolute path, since the program may change its directory.
static void set_output(const char *variable, const char *what, const char *path)
{
    int error = check_writable(path);
    if (error)
        errx(OWN_FAILURE, "cannot write the %s to '%s': %s", what, path, strerror(error));
    if (path[0] != '/') {
        char *directory = getcwd(NULL, 0);
        if (!directory)
            err(OWN_FAILURE, "cannot find the current directory");
        path = format("%s/%s", directory, path);
    }
    refuse_if_taken(what, path);
    set_variable(variable, path);
}

static int read_number(const char *option, const char *text, int least, int most, const char *what)
{
    size_t number;
    const char *end = tam_read_digits(text, &number);
    if (!end || *end || number < (size_t)least || number > (size_t)most)
        errx(OWN_FAILURE, "%s takes %s, not '%s'", option, what, text);
    return (int)number;
}

static void set_interval(const char *text)
{
    uint64_t ns;
    if (!tam_read_interval(text, &ns))
        errx(OWN_FAILURE, "--every takes a time such as 30s, 500ms, 10min or 1h, not '%s'", text);
    set_variable("TAMIS_SNAPSHOT_INTERVAL", text);
}

static void choose_malloc(const char *mode)
{
    wants_malloc = true;
    if (!mode || strcmp(mode, "manual") == 0)
        unsetenv("TAMIS_MALLOC");
    else if (strcmp(mode, "collect") == 0)
        set_variable("TAMIS_MALLOC", mode);
    else
        errx(OWN_FAILURE, "--malloc can be manual or collect, not '%s'", mode);
}

static void ask_for_leaks(void)
{
    wants_malloc = wants_leaks = true;
    set_variable("TAMIS_LEAKS", "1");
    set_variable("TAMIS_LEAK_PROCESS", format("%d", getpid()));
}

static void read_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"profile", required_argument, NULL, 'p'},
        {"trace", required_argument, NULL, 't'},
        {"stats", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {"malloc", optional_argument, NULL, 'm'},
        {"retention", required_argument, NULL, 'r'},
        {"leaks", no_argument, NULL, 'l'},
        {"leak-report", required_argument, NULL, 'R'},
        {"leak-profile", required_argument, NULL, 'P'},
        {"leak-status", required_argument, NULL, 'X'},
        {"every", required_argument, NULL, 'e'},
        {"snapshot", required_argument, NULL, 'S'},
        {NULL, 0, NULL, 0},
    };
    bool has_timer = false;
    for (int option; (option = getopt_long(argc, argv, "+hV", options, NULL)) != -1;) {
        switch (option) {
        case 'm':
            choose_malloc(optarg);
            break;
        case 'p':
            set_output("TAMIS_PROFILE", "profile", optarg);
            break;
        case 'l':
            ask_for_leaks();
            break;
        case 'R':
            ask_for_leaks();
            set_output("TAMIS_LEAK_REPORT", "leak report", optarg);
            break;
        case 'P':
            ask_for_leaks();
            set_output("TAMIS_LEAK_PROFILE", "leak profile", optarg);
            break;
        case 'X':
            ask_for_leaks();
            read_number("--leak-status", optarg, 1, UINT8_MAX, "a number from 1 to 255");
            set_variable("TAMIS_LEAK_STATUS", optarg);
            break;
        case 'r':
            set_output("TAMIS_RETENTION", "retention report", optarg);
            break;
        case 'e':
            set_interval(optarg);
            has_timer = true;
            break;
        case 'S': {
            int process = read_number("--snapshot", optarg, 1, INT_MAX, "a process number");
            if (optind != argc || argc > 3 || (argc == 3 && optarg != argv[2]))
                errx(OWN_FAILURE, "--snapshot takes a process number, and nothing else");
            exit(request_snapshot(process) ? 0 : OWN_FAILURE);
        }
        case 't':
            set_output("TAMIS_TRACE", "trace", optarg);
            break;
        case 's':
            set_variable("TAMIS_STATS", "1");
            break;
        case 'h':
            fputs(help, stdout);
            exit(0);
        case 'V':
            printf("tamis-run %d.%d.%d\n", TAMIS_VERSION_MAJOR, TAMIS_VERSION_MINOR,
                   TAMIS_VERSION_MICRO);
            exit(0);
        default:
            errx(OWN_FAILURE, "see 'tamis-run --help'");
        }
    }
    const char *malloc_mode = getenv("TAMIS_MALLOC");
    if (wants_leaks && malloc_mode && strcmp(malloc_mode, "collect") == 0)
        errx(OWN_FAILURE, "--malloc=collect would free the leaks that --leaks is to find");
    if (has_timer && !tam_setting_text("TAMIS_PROFILE") && !tam_setting_text("TAMIS_RETENTION"))
        errx(OWN_FAILURE, "--every needs --profile or --retention");
    if (optind == argc)
        errx(OWN_FAILURE, "no program to run; see 'tamis-run --help'");
}

// An empty entry would stand for the current directory.
static void put_first(const char *variable, const char *entry)
{
    const char *rest = getenv(variable);
    set_variable(variable, rest && *rest ? format("%s:%s", entry, rest) : entry);
}

// By its path if the loader can be given that, since a child may set its own library path.
static void preload_malloc(const char *folder)
{
    static const char name[] = "libtamis-malloc.so.0";
    char *path = format("%s/%s", folder, name);
    if (access(path, R_OK) != 0)
        err(OWN_FAILURE, "cannot find %s", path);
    put_first("LD_PRELOAD", strchr(path, ' ') ? name : path);
}

// Returns the library's path. LIBGC_DIR is relative to this program, so that both can be moved.
static char *put_library_first(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        err(OWN_FAILURE, "cannot read /proc/self/exe");
    char *expected = format("%s/" LIBGC_DIR, dirname(self));
    char *folder = realpath(expected, NULL);
    char *library = realpath(format("%s/libgc.so.1", expected), NULL);
    if (!folder || !library)
        err(OWN_FAILURE, "cannot find libgc.so.1 in %s", expected);
    if (strpbrk(folder, ":;"))
        errx(OWN_FAILURE, "a library path cannot hold the ':' or ';' in %s", folder);
    put_first("LD_LIBRARY_PATH", folder);
    if (wants_malloc)
        preload_malloc(folder);
    return library;
}

int main(int argc, char **argv)
{
    read_options(argc, argv);
    char **command = argv + optind;
    warn_unless_it_loads(command[0], put_library_first(), wants_malloc);
    execvp(command[0], command);
    err(errno == ENOENT ? NOT_FOUND : CANNOT_EXECUTE, "cannot run %s", command[0]);
}
