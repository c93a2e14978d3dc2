// A frame of a recorded stack, as one word that keeps its meaning when modules come and go.
#pragma once

#include "gc/inspect/linux/modules.h"
#include "gc/inspect/output.h"

// Never 0.
typedef uint64_t tam_frame;

// For an address inside a call, in that module or, if that is NULL, in none.
tam_frame tam_frame_in(const struct tam_module *module, uintptr_t address);
// For a frame that a runtime names. 0 if memory is exhausted. Takes the collector lock.
tam_frame tam_frame_named(const char *function, const char *file, int line);

TAM_INLINE uint64_t tam_digest_frames(const tam_frame *frames, size_t depth)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < depth; i++)
        digest = tam_random(&(uint64_t){digest ^ frames[i]});
    return digest | 1;
}

// The rest needs tam_naming_lock.

struct tam_frame_meaning {
    const char *function; // NULL if it is not known.
    const char *file;     // NULL unless a runtime named the frame.
    int line;
    const struct tam_module *module; // May be NULL.
    size_t offset;                   // In the module, or else the address.
};

struct tam_frame_meaning tam_frame_look_up(tam_frame frame);

// Adds a line for each frame, with a count where one repeats. May call malloc.
void tam_frames_print(struct tam_buffer *text, const char *indent, const tam_frame *frames,
                      size_t depth);
