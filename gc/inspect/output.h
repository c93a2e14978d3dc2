// The files that the tools write. Each process has its own, and no descriptor stays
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
// For a name that the program or its user chose. Whatever a terminal would act on, or is not UTF-8,
// becomes a question mark.
void tam_buffer_add_text(struct tam_buffer *buffer, const char *text);
// Such as "1.5 MiB", in a column of this width unless that is 0.
void tam_buffer_add_size(struct tam_buffer *buffer, size_t bytes, int width);

// The length of the UTF-8 character that starts here, or 0 if it is not well formed (RFC 3629).
size_t tam_character_length(const unsigned char *text);

// The ending of an English plural.
TAM_INLINE const char *tam_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

// Replaces the file's contents, or appends. Empties the buffer, and returns 0 or an error number.
int tam_buffer_write(struct tam_buffer *buffer, const char *path, bool append);

struct tam_output {
    const char *what; // For messages.
    char *pattern;    // An absolute path, or NULL if nothing is to be written.
    size_t serial;    // What %n in the name stands for. If 0, nothing does.
    int first_process;
    int last_writer;
};

// Takes the path from a variable, and changes that so that other programs get other files.
// Returns whether the variable names a file.
bool tam_output_choose(struct tam_output *output, const char *variable);

// Whether this process has yet to write its file.
bool tam_output_is_new(const struct tam_output *output);

// The file that this process is to write now. False if the path does not fit.
bool tam_output_path(const struct tam_output *output, char *path, size_t capacity);

void tam_output_complain(const struct tam_output *output, const char *path, int error);

// If it fails, says why and gives up the output.
void tam_output_write(struct tam_output *output, struct tam_buffer *buffer, bool append);
