// Finding out, before a program starts, whether it will run on Tamis.
#pragma once

#include <stdbool.h>

// Prints a note if the program that execvp would find under this name can be seen not to load the
// library at `library`. A script gets none, since what it will run is unknown. A program that
// `gets_malloc` has a use for Tamis even if it links no collector.
void warn_unless_it_loads(const char *name, const char *library, bool gets_malloc);
