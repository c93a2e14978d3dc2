// The search behind tamis_why_alive and Boehm's back pointers.
#pragma once

#include "gc/inspect/path.h"

// Fills in the query, whose address is set. Says why if it cannot be answered.
void tam_api_find_path(struct tam_path_query *query);
