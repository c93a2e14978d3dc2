// Settings from the environment. Set-id programs see none.
//
// Each reader stores the value and returns true if the variable is set and valid. For a bad value
// it prints one line that names the variable and its forms, and leaves the default in place.
#pragma once

#include "gc/os/base.h"

// NULL if unset or empty.
const char *tam_setting_text(const char *name);
// Such as 65536, 64k, 64m, "64 MiB" or 1.5G. Units are powers of 1024.
bool tam_setting_size(const char *name, size_t *bytes);
bool tam_setting_count(const char *name, size_t least, size_t most, size_t *count);
// 1, on, yes, true, or 0, off, no, false. As in Boehm, a variable set to nothing is on.
bool tam_setting_flag(const char *name, bool *flag);
// Such as 5, "2.5 ms", 500us or 1s. A bare number is milliseconds; off and none give UINT64_MAX.
bool tam_setting_duration(const char *name, uint64_t *ns);

// Whether the text is this word, ignoring case and the blanks around it.
bool tam_is_word(const char *text, const char *word);
// Reads one of a flag's forms, and says nothing if it is none.
bool tam_read_flag(const char *text, bool *flag);
// Reads a longer time, such as 30, 500ms, "2.5 s", 10min or 1h. A bare number is seconds.
bool tam_read_interval(const char *text, uint64_t *ns);
// Reads a decimal number without touching errno. Returns its end, or NULL if there are no digits or
// too many.
const char *tam_read_digits(const char *text, size_t *value);
