// With any C library, shared or static, the leak check finds a block whose address is left all over
// the dead part of the stack, and spares one that the caller of exit still holds.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
// needs: kernel
#include "blocks.h"

enum { LEAKED = 23 };

// The copies nearest to the caller are cleared, as without unwind tables exit's own frames count.
OUTLINE void litter(void)
{
    void *volatile copies[1024];
    copies[0] = malloc(401);
    for (size_t i = 1; i < 1024; i++)
        copies[i] = i < 1000 ? copies[0] : NULL;
}

static int status_of(char *program, char *habit)
{
    pid_t child = fork();
    if (child == 0) {
        setenv("TAMIS_LEAKS", "1", 1);
        setenv("TAMIS_LEAK_STATUS", "23", 1);
        setenv("TAMIS_LEAK_REPORT", "report", 1);
        execv(program, (char *[]){program, habit, NULL});
        _exit(1);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status), "status %#x", status);
    return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "litter") == 0) {
        litter();
        return 0;
    }
    if (argc > 1) {
        void *volatile held = malloc(402);
        exit(held ? 0 : 1);
    }
    CHECK(status_of(argv[0], "hold") == 0, "a block that is held was reported");
    CHECK(status_of(argv[0], "litter") == LEAKED, "a lost block was missed");
    char report[4096] = "";
    FILE *file = must(fopen("report", "r"));
    CHECK(fread(report, 1, sizeof report - 1, file) && strstr(report, "allocated by\n    litter") &&
              strstr(report, "leaked 401 bytes in 1 block directly"),
          "the report is: %s", report);
    fclose(file);
    return pass();
}
