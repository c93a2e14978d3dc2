// Output that takes no lock and never allocates, so it is safe while threads are stopped.
#pragma once

#include "gc/os/base.h"

#include <inttypes.h>
#include <stdarg.h>

// Where messages go. Boehm's interface lets the program replace each.
struct tam_outlets {
    int log_fd;
    void (*warn)(char *format, uintptr_t argument);
};
extern TAM_HIDDEN struct tam_outlets tam_outlets;

bool tam_warnings_go_to_program(void);

// Writes formatted text, cut at 1 KiB.
void tam_vprint(int fd, const char *format, va_list arguments);
TAM_PRINTF(2, 3) void tam_print(int fd, const char *format, ...);
// Returns 0 or an error number.
int tam_write_all(int fd, const void *bytes, size_t count);

// Writes one line to standard error, with control characters made visible.
TAM_PRINTF(1, 2) void tam_complain(const char *format, ...);

// Goes to the program's warning procedure, which takes a literal format and one word.
#define tam_warn(format, argument)                                                                 \
    tam_outlets.warn("Tamis warning: " format "\n", (uintptr_t)(argument))

__attribute__((noreturn, cold)) TAM_PRINTF(1, 2) void tam_fatal(const char *format, ...);

// Checks an invariant in every build.
#define tam_check(condition)                                                                       \
    (tam_likely(condition) ? (void)0                                                               \
                           : tam_fatal("%s:%d: check failed: %s", __FILE__, __LINE__, #condition))

// Checks a contract in the builds that the tests use, and compiles to nothing in others.
#define tam_assert(condition) (TAM_ASSERTIONS ? tam_check(condition) : (void)0)
