// TAMIS_VERIFY names a parked stack that is resumed past its switch and left again, both
// unannounced, and keeps its objects. It says nothing if either is announced.
// needs: fork makecontext kernel
#include "case.h"

#include <sys/wait.h>
#include <tamis.h>
#include <ucontext.h>

enum { UNWRITTEN_BYTES = 16 * 1024 };

static struct {
    ucontext_t scheduler, parked, older_frame, left;
} * contexts; // No root, so that their registers keep nothing.

static void swap(void *from, void *to)
{
    swapcontext(from, to);
}

OUTLINE void call_below(size_t bytes, void (*function)(void))
{
    char unwritten[bytes];
    GC_reachable_here(unwritten);
    function();
    GC_reachable_here(unwritten);
}

static void park(void)
{
    tamis_stack_switch(NULL, swap, &contexts->parked, &contexts->scheduler);
}

static void hold_and_leave(void)
{
    slot held[HELD];
    struct batch *b = hold("frames below an old switch", held, HELD);
    swap(&contexts->left, &contexts->scheduler);
    check_held(b, held);
    _exit(0);
}

static void body(void)
{
    volatile bool has_parked = false;
    getcontext(&contexts->older_frame);
    if (!has_parked) {
        has_parked = true;
        call_below(UNWRITTEN_BYTES / 2, park);
    }
    call_below(UNWRITTEN_BYTES, hold_and_leave);
}

static void jump(bool announced)
{
    GC_INIT();
    contexts = calloc(1, sizeof *contexts);
    tamis_stack *stack = tamis_stack_new(256 * 1024, NULL);
    CHECK(contexts && stack, "no memory");
    getcontext(&contexts->parked);
    contexts->parked.uc_stack =
        (stack_t){.ss_sp = tamis_stack_base(stack), .ss_size = tamis_stack_size(stack)};
    makecontext(&contexts->parked, body, 0);
    tamis_stack_switch(stack, swap, &contexts->scheduler, &contexts->parked);
    if (announced)
        tamis_stack_switch(stack, swap, &contexts->scheduler, &contexts->older_frame);
    else
        swap(&contexts->scheduler, &contexts->older_frame);
    control();
    setcontext(&contexts->left);
}

static bool is_named(char *program, char *way)
{
    int ends[2];
    CHECK(pipe(ends) == 0, "pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        execv(program, (char *[]){program, way, NULL});
        _exit(2);
    }
    close(ends[1]);
    char text[1000] = "";
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && read(ends[0], text, sizeof text - 1) >= 0 &&
              status == 0,
          "%s: status %#x: %s", way, status, text);
    return strstr(text, "tamis_stack_switch");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        jump(strcmp(argv[1], "announced") == 0);
    setenv("TAMIS_VERIFY", "1", 1);
    setenv("GC_MARKERS", "1", 1);
    CHECK(!is_named(argv[0], "announced"), "a jump that keeps the contract was named");
    CHECK(is_named(argv[0], "plain"), "a jump that breaks the contract was not named");
    return pass();
}
