// The standard error that the process started with. By the time that leaks are known the program
// may have closed it, as GNU's tools do, or have given its number to a file of its own.
#pragma once

void tam_errors_remember(void);
// A daemon must be able to let go of its parent's terminal or pipe.
void tam_errors_release_in_child(void);

// Returns a descriptor for it, or -1.
int tam_errors_find(void);
