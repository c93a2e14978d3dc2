// Running a program and capturing what it does.
#pragma once

#include "system.h"

struct outcome {
    int status; // The exit status, or 128 plus the number of the signal that ended it.
    char *out;  // Standard output and standard error, as strings that the caller may free.
    char *err;
};

// Runs a command to its end with empty input. As in a shell, it may begin with NAME=VALUE words.
// The command is killed if the caller dies first.
//     struct outcome got = RUN("GC_MARKERS=2", BUILT("topic/helper"), "argument");
#define RUN(...) run_command((const char *const[]){__VA_ARGS__, NULL})
struct outcome run_command(const char *const *words);

// Runs a function in a child process instead. Its return counts as status 0.
struct outcome run_function(void (*function)(void));

// A first word for RUN that puts a program built for Boehm on the library under test.
#define ON_TAMIS "LD_LIBRARY_PATH=" TEST_LIBGC_DIR
