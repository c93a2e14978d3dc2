// The words that the kernel keeps for the program, and will give back to it with an event. For many
// a server that is the only place where a connection's address is. Safe while threads are stopped.
#pragma once

#include "gc/os/vector.h"

typedef TAM_VECTOR(tam_word) tam_word_vector;

// Appends those of every epoll instance. `are_all` is false if the process has an io_uring, whose
// words the kernel does not show. Returns false if it would not tell, or memory ran out.
bool tam_kernel_words_find(tam_word_vector *words, bool *are_all);
