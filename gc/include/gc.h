// Lets programs write either <gc.h> or <gc/gc.h>.
#include "gc/gc.h"
