// Which system calls the subject makes once it starts to use the collector.
#pragma once

#include <stdbool.h>

enum { CALL_NUMBERS = 1024 };

// False if tracing is not allowed here.
bool trace_subject(bool made[CALL_NUMBERS]);
