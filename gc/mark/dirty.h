// Which pages the program has written, so that their cards can be set.
//
// Either the program says so through a write barrier, or the kernel does. Pages are write-protected
// through userfaultfd, and the kernel lifts the protection at the first write, without a signal and
// for system calls too. Only the kernel knows which pages are protected, and any that is not counts
// as written. So losing protection is always safe, and TAM_BITMAP_PROTECTED is only a hint that
// saves faults and system calls.
//
// Protecting a page sets its card, if it counted as written. That card is rescanned only after the
// next pause, as gc/os/pinned.h requires.
//
// All of this needs the collector lock, except where noted.
#pragma once

#include "gc/heap/space.h"

enum tam_tracking { TAM_TRACKING_NONE, TAM_TRACKING_KERNEL, TAM_TRACKING_BARRIER };

// Changes only between collections. May be read without the lock.
extern TAM_HIDDEN enum tam_tracking tam_tracking;

// What the program has said of its write barrier.
enum tam_barrier { TAM_BARRIER_ABSENT, TAM_BARRIER_OFFERED, TAM_BARRIER_PREFERRED };
extern TAM_HIDDEN enum tam_barrier tam_barrier;

// Sets some tracking up if none is, and returns whether there is one.
bool tam_dirty_available(void);
// Gives up the kernel's tracking for the barrier. Only between collections.
void tam_dirty_prefer_barrier(void);
// Why there is none, or NULL.
const char *tam_dirty_obstacle(void);

// Extends the kernel's tracking, if it has begun, to what has been mapped since. That waits for any
// page fault there, so whoever is about to take a long one does it first. Needs only the heap lock.
void tam_dirty_follow_growth(void);

// Returns into how many pieces the protecting of all scannable pages falls, which may be 0. Any
// marker may then do any of them, without the lock.
size_t tam_dirty_prepare_protection(void);
void tam_dirty_protect_piece(size_t piece);
// Or else protects only the old pages in a piece: those that a sweep has found full. If it
// `trusts_hint`, it leaves out stretches that were wholly protected when the kernel was last asked.
void tam_dirty_protect_old(size_t piece, bool trusts_hint);

// Lifts a piece's protection, and returns false if none was left from there on. These take no lock.
bool tam_dirty_unprotect(size_t piece, bool spares_old);
bool tam_dirty_has_protection_from(size_t piece);

// For pages that are about to be filled: one system call is cheaper than a fault for each. Takes no
// lock.
void tam_dirty_expect_writes(size_t page, size_t end);

// If `generous`, that call goes on even over full pages, which is for when their protection is of
// no more use. If `alone`, no other thread is likely to be running, which makes the call cheap.
void tam_dirty_set_manner(bool generous, bool alone);

// In every pause that marks. If it returns false, tracking has failed and every page counts as
// written.
bool tam_dirty_check(void);
// What that has lately taken after pages were protected. The kernel goes through all mappings.
extern TAM_HIDDEN uint64_t tam_dirty_check_ns;
// In a pause: sets the cards of all pages that count as written.
void tam_dirty_read(void);

// How many protected pages have ever been found written, each at the cost of a fault.
size_t tam_dirty_faults(void);

// A forked child inherits descriptors that still describe its parent.
void tam_dirty_forget_in_child(void);

// If set, this is told of each written page that needs no rescan, as it has no marks.
extern TAM_HIDDEN void (*tam_on_pass_over)(size_t page);
