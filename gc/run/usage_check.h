// Finding out, before a program starts, whether it will run on Tamis.
#pragma once

// Prints a note if the program that execvp would find under this name can be seen not to load the
// library at `library`. A script gets none, since what it will run is unknown.
void warn_unless_it_loads(const char *name, const char *library);
