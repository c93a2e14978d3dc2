// Building a search index: a hash table that doubles and posting lists that grow. Nearly all that
// is allocated stays alive, so collections find little to free.
#include "../workloads/bench.h"

enum { TOKENS = 5000000 };

struct term {
    struct term *next;
    char *word;
    uint64_t hash;
    uint32_t *postings;
    size_t count;
};

static struct term **buckets;
static size_t bucket_count, term_count;

static void insert(struct term *term)
{
    term->next = buckets[term->hash % bucket_count];
    buckets[term->hash % bucket_count] = term;
}

static void grow(void)
{
    struct term **old = buckets;
    size_t old_count = bucket_count;
    bucket_count = 2 * bucket_count + 1;
    buckets = GC_MALLOC(bucket_count * sizeof *buckets);
    for (size_t i = 0; i < old_count; i++) {
        for (struct term *term = old[i], *next; term; term = next) {
            next = term->next;
            insert(term);
        }
    }
}

static struct term *intern(char *word)
{
    uint64_t hash = 0;
    for (const char *at = word; *at; at++)
        hash = hash * 1099511628211 + (uint64_t)*at;
    if (term_count == bucket_count)
        grow();
    for (struct term *term = buckets[hash % bucket_count]; term; term = term->next)
        if (term->hash == hash && strcmp(term->word, word) == 0)
            return term;
    struct term *term = GC_NEW(struct term);
    *term = (struct term){.word = word, .hash = hash, .postings = GC_NEW_ATOMIC(uint32_t)};
    insert(term);
    term_count++;
    return term;
}

int main(void)
{
    GC_INIT();
    uint64_t seed = 7, sum = 0;
    for (uint32_t position = 0; position < TOKENS; position++) {
        // A few words are very common, and most are rare.
        uint64_t random = next_random(&seed), number = random >> (42 + random % 20);
        char word[16] = "";
        for (char *at = word; number; number /= 26)
            *at++ = (char)('a' + number % 26);
        struct term *term = intern(GC_STRDUP(word));
        if (term->count && (term->count & (term->count - 1)) == 0)
            term->postings = GC_REALLOC(term->postings, 2 * term->count * sizeof(uint32_t));
        term->postings[term->count++] = position;
        sum += term->postings[term->count / 2];
    }
    return report(sum + term_count);
}
