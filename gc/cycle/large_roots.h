// Keeps what has not changed of large data segments, added ranges and the pool out of pauses.
// Needs the collector lock.
//
// Such a root is cut into aligned pieces, and the kernel's write tracking watches those that are
// private, anonymous memory. A page of a watched piece is scanned only if it has been written since
// it was last scanned, or marks have been erased since. A piece goes by its address alone, so roots
// may overlap or change their bounds. The program may unmap one at any time.
//
// As gc/os/pinned.h requires, a pause has to come between protecting a page and scanning it.
#pragma once

#include "gc/mark/marker.h"

// As a full collection's marking begins.
void tam_large_roots_forget_scans(void);

// Each pause visits all such roots. Unless it `may_finish` the marking, it reads only what is not
// watched. If it `may_put_off`, it leaves unread all but a few pieces that are new to it.
void tam_large_roots_begin_visit(bool may_finish, bool may_put_off);
// Queues the parts of one root that this pause has to read.
void tam_large_roots_mark(struct tam_span root, bool is_anonymous);
// Forgets the pieces that are no longer roots, and returns whether any was put off.
bool tam_large_roots_end_visit(void);

// As the functions of the same names in gc/cycle/root_scan.h.
void tam_large_roots_begin_protecting(bool thrifty);
bool tam_large_roots_protect(uint64_t deadline_ns);
bool tam_large_roots_scan_ahead(uint64_t deadline_ns);

// How much of these roots a young collection could skip, if it were not written.
size_t tam_large_roots_watched_bytes(void);

// The verifier sets this, so that it can ask the question below.
extern TAM_HIDDEN bool tam_large_roots_keep_digests;
// Whether the address is on a watched page that is as it was when it was last scanned.
bool tam_large_root_is_unchanged_at(const void *address);
