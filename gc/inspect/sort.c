// Heapsort, and binary search.
#include "gc/inspect/sort.h"

struct heap {
    tam_word *words;
    size_t item_words;
    size_t key_word;
};

static uint64_t key_at(const struct heap *heap, size_t index)
{
    return heap->words[index * heap->item_words + heap->key_word];
}

static void swap(const struct heap *heap, size_t a, size_t b)
{
    for (size_t i = 0; i < heap->item_words; i++) {
        tam_word word = heap->words[a * heap->item_words + i];
        heap->words[a * heap->item_words + i] = heap->words[b * heap->item_words + i];
        heap->words[b * heap->item_words + i] = word;
    }
}

static void sift_down(const struct heap *heap, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && key_at(heap, child + 1) > key_at(heap, child);
        if (key_at(heap, parent) >= key_at(heap, child))
            return;
        swap(heap, parent, child);
    }
}

void tam_sort(void *items, size_t count, size_t item_bytes, size_t key_offset)
{
    const struct heap heap = {items, item_bytes / sizeof(tam_word), key_offset / sizeof(tam_word)};
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(&heap, parent, count);
    while (count-- > 1) {
        swap(&heap, 0, count);
        sift_down(&heap, 0, count);
    }
}

size_t tam_search(void *items, size_t count, size_t item_bytes, size_t key_offset, uint64_t most)
{
    const struct heap heap = {items, item_bytes / sizeof(tam_word), key_offset / sizeof(tam_word)};
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (key_at(&heap, middle) <= most)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
