// Weakly ordered memory for the models. Each thread has a buffer for each location, and any buffered
// store may reach memory at any time, in any order. So a load can pass an earlier store, and stores
// can pass each other. A model defines THREADS and LOCATIONS before it includes this.

// A safeguard is on unless the environment's WITHOUT names it.
c_decl {
\#include <stdlib.h>
\#define KEEPS(name) (!getenv("WITHOUT") || strcmp(getenv("WITHOUT"), name) != 0)
}

byte memory[LOCATIONS];
byte buffers[THREADS * LOCATIONS]; // The value plus 1, or 0 for none.
hidden byte each;

#define BUFFER(thread, at) buffers[thread * LOCATIONS + at]
#define LOAD(thread, at) (BUFFER(thread, at) -> BUFFER(thread, at) - 1 : memory[at])
#define STORE(thread, at, value) BUFFER(thread, at) = value + 1

inline drain(index) {
    if
    :: buffers[index] -> memory[index % LOCATIONS] = buffers[index] - 1; buffers[index] = 0
    :: else
    fi
}

inline fence(thread) {
    d_step {
        for (each : thread * LOCATIONS .. (thread + 1) * LOCATIONS - 1) { drain(each) }
        skip
    }
}

proctype hardware(byte index) {
end:
    do
    :: d_step { buffers[index] -> drain(index) }
    od
}

inline start_hardware() {
    byte index;
    for (index : 0 .. THREADS * LOCATIONS - 1) { run hardware(index) }
}
