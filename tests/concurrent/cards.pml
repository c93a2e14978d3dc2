// The write barrier against two markers and the last pause: gc/heap/cards.h.
//
// The program has taken the only pointer to an unmarked object, and stores it in a holder. One marker
// finds the holder meanwhile, and another passes over the cards. The object must end up marked.
#define THREADS 3
#define LOCATIONS 3
#include "memory.pml"

#define PROGRAM 0
#define TRACER 1
#define RESCANNER 2

#define HOLDER_IS_MARKED 0
#define HOLDER_POINTS 1
#define CARD 2

#define CLEAR 0
#define SET 1
#define RIPE 2

bool ripens, swaps_card, holds_pointer, rescans;
bool in_register = true;
bool object_is_marked;
byte busy_markers = 2;

proctype program() {
    STORE(PROGRAM, HOLDER_POINTS, true);
    in_register = holds_pointer;
    atomic { fence(PROGRAM); STORE(PROGRAM, CARD, SET) } // A release.
    in_register = false
}

inline scan_holder(thread) {
    object_is_marked = object_is_marked || LOAD(thread, HOLDER_POINTS)
}

proctype tracer() {
    STORE(TRACER, HOLDER_IS_MARKED, true);
    scan_holder(TRACER);
    atomic { fence(TRACER); busy_markers-- }
}

proctype rescanner() {
    bool has_card = false;
    if
    :: LOAD(RESCANNER, CARD) != (ripens -> RIPE : SET)
    :: else ->
        if
        :: ripens && swaps_card -> d_step {
            has_card = memory[CARD] == RIPE;
            memory[CARD] = (has_card -> CLEAR : memory[CARD]) }
        :: else -> STORE(RESCANNER, CARD, CLEAR); has_card = true
        fi
    fi;
    fence(RESCANNER);
    if
    :: has_card && LOAD(RESCANNER, HOLDER_IS_MARKED) -> scan_holder(RESCANNER)
    :: else
    fi;
    atomic { fence(RESCANNER); busy_markers-- }
}

init {
    atomic {
        c_code {
            now.ripens = KEEPS("ripening");
            now.swaps_card = KEEPS("swapping");
            now.holds_pointer = KEEPS("holding");
            now.rescans = KEEPS("rescanning");
        };
        // As the last pause left it.
        if
        :: memory[CARD] = CLEAR
        :: memory[CARD] = (ripens -> RIPE : SET)
        fi;
        start_hardware();
        run program();
        run tracer();
        run rescanner()
    }
    // The last pause waits for the markers, and stops the program anywhere.
    atomic {
        busy_markers == 0;
        fence(PROGRAM);
        assert(object_is_marked || in_register ||
               (rescans && memory[CARD] != CLEAR && memory[HOLDER_POINTS]))
    }
}
