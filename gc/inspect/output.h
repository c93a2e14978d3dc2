// The files that a profile and a trace go to. Each process has its own, and no descriptor stays
// open for the program to close or reuse.
#pragma once

#include "gc/os/vector.h"

// Bytes on their way to a file. All zeros is an empty buffer.
struct tam_buffer {
    TAM_VECTOR(char) bytes;
    bool failed; // Memory ran out.
};

void tam_buffer_add(struct tam_buffer *buffer, const void *bytes, size_t count);
// For less than 256 bytes.
TAM_PRINTF(2, 3) void tam_buffer_print(struct tam_buffer *buffer, const char *format, ...);

// Replaces the file's contents, or appends. Empties the buffer, and returns 0 or an error number.
int tam_buffer_write(struct tam_buffer *buffer, const char *path, bool append);

struct tam_output {
    const char *what; // For messages.
    char *pattern;    // An absolute path, or NULL if nothing is to be written.
    int first_process;
    int last_writer;
};

// Takes the path from a variable, and changes that so that other programs get other files.
// Returns whether the variable names a file.
bool tam_output_choose(struct tam_output *output, const char *variable);

// Whether this process has yet to write its file.
bool tam_output_is_new(const struct tam_output *output);

// If it fails, says why and gives up the output.
void tam_output_write(struct tam_output *output, struct tam_buffer *buffer, bool append);
