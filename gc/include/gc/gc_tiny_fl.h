// The geometry of the free lists that a program keeps for inline allocation.
#ifndef GC_TINY_FL_H
#define GC_TINY_FL_H

// Object sizes are multiples of a granule.
#define GC_GRANULE_BYTES 16
#define GC_GRANULE_WORDS 2
// Rounds down.
#define GC_WORDS_TO_GRANULES(words) ((words) / GC_GRANULE_WORDS)
#define GC_GRANULE_PTRS GC_GRANULE_WORDS
#define GC_PTRS_TO_GRANULES(pointers) GC_WORDS_TO_GRANULES(pointers)

// The length of an array of lists, in which list i holds objects of i granules. List 0 serves
// requests for no bytes, with objects of one granule.
#ifndef GC_TINY_FREELISTS
#define GC_TINY_FREELISTS 25
#endif
// The object size for list i, with no padding for a pointer past the end.
#define GC_RAW_BYTES_FROM_INDEX(i) (GC_GRANULE_BYTES * (i))

#endif
