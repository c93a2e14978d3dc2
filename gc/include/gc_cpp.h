// Lets programs write either <gc_cpp.h> or <gc/gc_cpp.h>.
#include "gc/gc_cpp.h"
