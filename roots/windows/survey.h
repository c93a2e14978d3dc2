// What is in the address space, apart from the collector's own memory. A visit of the roots starts
// with a survey, which stays true until the world resumes, since no thread of the program runs.
#pragma once

#include "gc/os/vector.h"
#include "roots/report.h"

enum tam_region_use {
    TAM_REGION_OTHER,
    TAM_REGION_MODULE_START,
    TAM_REGION_CODE,
    TAM_REGION_STACK,
    TAM_REGION_PRIVATE, // Writable, with no guard page below. The system's heaps are among these.
};

// Readable pages with the same attributes.
struct tam_region {
    char *begin;
    char *end;
    enum tam_region_use use;
};

// Windows gives each thread and each fiber a reservation with a guard page below the part that has
// been used. Anything of that shape counts as a stack, and so does one that has no guard page but
// begins with the system's frames.
struct tam_system_stack {
    char *allocation;
    char *low;
    char *high;
    // The rest belongs to roots/stacks/windows.
    bool is_reported;
    char *fiber_sp; // The lowest that a fiber's record has for it, or NULL.
};

// Both in order of address.
extern struct tam_survey {
    TAM_VECTOR(struct tam_region) regions;
    TAM_VECTOR(struct tam_system_stack) stacks;
} tam_survey;

// Maps the lists, since the first collection may come when nothing more can be mapped.
void tam_survey_init(void);
// False if memory is exhausted.
bool tam_survey_take(void);

// NULL if there is none.
const struct tam_region *tam_region_at(const void *address);
// A stack pointer at the very top belongs to an empty stack.
struct tam_system_stack *tam_system_stack_at(const char *sp);

// Finds the first readable stretch in [*begin, end), moves *begin to it and returns its end. NULL
// if there is none.
const char *tam_survey_next_readable(const char **begin, const char *end);
bool tam_survey_covers(const void *begin, size_t bytes);
// Whether the word is an aligned address in memory that could be from malloc.
bool tam_survey_may_be_block(uintptr_t word);

// Reports the readable parts.
tam_reporter tam_report_surveyed;
