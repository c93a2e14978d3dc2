// Makes a system call fail, as the subject's arguments say:
//
//   library NUMBER ERROR FIRST LAST   for the library alone, from its FIRST such call to its LAST
//   process NUMBER ERROR ROUND        for the whole process, by a filter, from that round on
//   nothing
#pragma once

#include <stdbool.h>

void refusal_configure(int argc, char **argv);
void refusal_begin_round(int round);
// Returns whether the call was ever due to be refused.
bool refusal_end(void);
// Whether refusal_end really ends it.
bool refusal_can_end(void);
