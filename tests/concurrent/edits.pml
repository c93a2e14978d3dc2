// Freeing and reusing a cell against a marker, the pauses and the sweep: gc/alloc/edit.h.
//
// The program frees an object, reuses its cell, and so on. The marker may meet a pointer to the cell
// at any time, stale or not. No edit may be undone, and a live object may not be swept.
#define THREADS 3
#define LOCATIONS 1
#include "memory.pml"

#define PROGRAM 0
#define MARKER 1
#define SWEEPER 2

#define STATE 0

#define FREE 0
#define UNMARKED 1
#define MARKED 2
#define BINNED 3

#define EDITS 4

bool closes, waits_for_marker, swaps, looks_again, answers_in_order;
bool marks_registers, sweeps_announced, sweeps_before_reuse;

bool is_locked; // The collector lock and the heap lock.
bool edits_are_closed, is_marking, is_sweeping, page_is_unswept;
bool has_announced, is_freeing, is_live = true;
bool work_is_open, wants_care, marker_is_busy, marker_is_careful;
byte running = 2;

inline lock() { atomic { !is_locked -> is_locked = true } }
inline unlock(thread) { atomic { fence(thread); is_locked = false } }

#define SWEPT(state) (state == UNMARKED -> FREE : state)

// The whole vector is written back, whether it has changed or not.
inline sweep_page(thread) {
    if
    :: page_is_unswept ->
        seen = LOAD(thread, STATE);
        STORE(thread, STATE, SWEPT(seen));
        seen = 0;
        page_is_unswept = false
    :: else
    fi
}

inline edit() {
    d_step {
        STORE(PROGRAM, STATE, (is_live -> BINNED : UNMARKED));
        is_live = !is_live;
        is_freeing = false
    }
}

inline edit_under_locks() {
    lock();
    if
    :: is_marking && edits_are_closed ->
        atomic { fence(PROGRAM); wants_care = true }
        !waits_for_marker || !marker_is_busy || marker_is_careful
    :: else
    fi;
    if
    :: !is_live && sweeps_before_reuse -> sweep_page(PROGRAM)
    :: else
    fi;
    edit();
    if
    :: edits_are_closed && (is_marking || !is_sweeping) -> // Edits are frequent, or all is over.
        atomic { fence(PROGRAM); edits_are_closed = false }
    :: edits_are_closed && is_marking -> atomic { fence(PROGRAM); wants_care = false }
    :: else
    fi;
    unlock(PROGRAM)
}

proctype program() {
    byte count, seen;
    for (count : 1 .. EDITS) {
        is_freeing = is_live;
        has_announced = true;
        if
        :: !edits_are_closed || is_marking && !is_live -> edit() // Reuse stays open meanwhile.
        :: else -> edit_under_locks()
        fi;
        // It goes on to another page.
        has_announced = false;
        if
        :: skip
        :: break
        fi
    }
    atomic { fence(PROGRAM); running-- }
}

inline heed_careful() {
    do
    :: wanted = wants_care;
        if
        :: wanted == marker_is_careful -> break
        :: else -> atomic {
            if
            :: answers_in_order -> fence(MARKER)
            :: else
            fi;
            marker_is_careful = wanted }
        fi;
        if
        :: !looks_again -> break
        :: else
        fi
    od
}

inline claim() {
    if
    :: LOAD(MARKER, STATE) == UNMARKED ->
        if
        :: marker_is_careful && swaps -> atomic {
            fence(MARKER);
            memory[STATE] = (memory[STATE] == UNMARKED -> MARKED : memory[STATE]) }
        :: else -> STORE(MARKER, STATE, MARKED)
        fi
    :: else
    fi
}

proctype marker() {
    bool wanted;
end:
    do
    :: work_is_open ->
        marker_is_careful = false;
        marker_is_busy = true;
        if
        :: work_is_open ->
            heed_careful();
            do
            :: claim()
            :: heed_careful()
            :: break
            od
        :: else
        fi;
        atomic { fence(MARKER); marker_is_busy = false }
    od
}

// A pause stops the program anywhere outside the locks, which drains its buffer.
proctype leader() {
    byte seen;
    atomic {
        !is_locked;
        fence(PROGRAM);
        if
        :: is_freeing && marks_registers -> memory[STATE] = MARKED
        :: else
        fi;
        edits_are_closed = closes;
        is_marking = true;
        work_is_open = true
    }
    lock();
    work_is_open = false;
    atomic {
        !marker_is_busy;
        fence(PROGRAM);
        // That marking finds what is live is the other model's concern.
        memory[STATE] = (is_live && memory[STATE] == UNMARKED -> MARKED : memory[STATE]);
        edits_are_closed = closes;
        is_marking = false;
        is_sweeping = true;
        page_is_unswept = true;
        if
        :: has_announced && sweeps_announced -> sweep_page(SWEEPER)
        :: else
        fi;
        unlock(SWEEPER)
    }
    lock();
    sweep_page(SWEEPER);
    is_sweeping = false;
    unlock(SWEEPER);
    running--
}

init {
    atomic {
        c_code {
            now.closes = KEEPS("closing");
            now.waits_for_marker = KEEPS("waiting");
            now.swaps = KEEPS("swapping");
            now.looks_again = KEEPS("looking-again");
            now.answers_in_order = KEEPS("ordering");
            now.marks_registers = KEEPS("marking-registers");
            now.sweeps_announced = KEEPS("sweeping-announced");
            now.sweeps_before_reuse = KEEPS("sweeping-before-reuse");
        };
        memory[STATE] = UNMARKED;
        start_hardware();
        run program();
        run marker();
        run leader()
    }
    running == 0;
    assert(is_live && (memory[STATE] == UNMARKED || memory[STATE] == MARKED) ||
           !is_live && memory[STATE] == BINNED)
}
