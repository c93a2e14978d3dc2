// As foreign_sleepers, in a program that has a signal handler.
#include "foreign_sleepers.c" // NOLINT(bugprone-suspicious-include): only the handler differs.

#include <signal.h>
#include <unistd.h>

__attribute__((constructor)) static void install_handler(void)
{
    (void)signal(SIGTERM, _exit);
}
