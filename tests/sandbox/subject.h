// What the subject's exit status says, if nothing was lost. Any loss gives status 1.
#pragma once

enum {
    COLLECTED = 0,
    NOT_COLLECTED = 2, // Garbage stayed for as long as the call was refused.
    NOT_MET = 3,       // The library never made the call that was to be refused.
};

#define SUBJECT "GC_MARKERS=2", "TAMIS_YOUNG=always", BUILT("sandbox/subject")
