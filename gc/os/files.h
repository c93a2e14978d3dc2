// The files that the collector writes, and the environment that names them. Descriptors are the C
// library's, so that the program can supply its own.
#pragma once

#include "gc/os/base.h"

enum tam_opening { TAM_REPLACE, TAM_APPEND, TAM_APPEND_OR_CREATE };

// Returns a descriptor that other programs do not inherit, or minus an error number.
int tam_os_open_output(const char *path, enum tam_opening how);
// Returns 0 or an error number.
int tam_os_close(int fd);

// Returns a path from malloc, with a slash before its last part. NULL with errno set if it fails.
char *tam_os_absolute_path(const char *path);

// NULL if the variable is not set, or the program runs with privileges that its user lacks.
const char *tam_os_getenv(const char *name);
// For this process and those that it starts.
void tam_os_setenv(const char *name, const char *value);
