// Collects while a thread is inside the realloc with which glibc grows its table of TLS blocks,
// after the old table is freed and before the new one is installed.
#include "holder.h"
#include "tests/support/pausing_realloc.h"
#include "tests/support/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

enum { MORE_MODULES = 40 }; // A table has room for 14 more than there were.

static const struct holder *first, *last;
static struct batch *batch;

// The loader takes each copy for another module.
static const struct holder *load_copy(const char *path)
{
    int original = open(path, O_RDONLY), copy = memfd_create("module", 0);
    CHECK(sendfile(copy, original, NULL, 16 * MIB) > 0, "cannot copy %s", path);
    close(original);
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", copy);
    return symbol(load(name), "holder");
}

static void *run_thread(void *unused)
{
    batch = hold("dynamic TLS while the table grows", first->slots(), first->count);
    meet();
    meet();
    pause_next_realloc = true;
    last->slots()[0] = NULL;
    CHECK(!pause_next_realloc, "the table did not grow");
    check_held(batch, first->slots());
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2, "usage: growing MODULE");
    first = load_copy(argv[1]);
    expect_threads(2);
    pthread_t thread = start(run_thread, 0);
    meet();
    for (int i = 0; i < MORE_MODULES; i++)
        last = load_copy(argv[1]);
    meet();
    meet(); // The thread is in realloc.
    control();
    meet();
    join(thread);
    check_reclaimed(batch);
    return 0;
}
