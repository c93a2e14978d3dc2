// Reading the kernel's text files, however long. Safe while threads are stopped, and keeps errno.
#pragma once

#include "gc/os/base.h"

// Passes each line, without its newline and cut at 127 bytes, for as long as `visit` returns true.
// Returns false if the file could not be read that far.
bool tam_visit_lines(const char *path, bool (*visit)(char *line, void *context), void *context);
