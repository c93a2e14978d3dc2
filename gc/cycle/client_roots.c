#include "gc/cycle/client_roots.h"

#include "gc/heap/tags.h"
#include "gc/os/lock.h"

struct tam_client_roots tam_client_roots;

void tam_client_roots_open(void)
{
    tam_client_roots.listening = true;
}

void tam_client_roots_close(void)
{
    tam_vector_free(&tam_client_roots.pushed);
    tam_vector_free(&tam_client_roots.kept);
    tam_client_roots.listening = tam_client_roots.incomplete = false;
}

void tam_client_roots_call(void (*callback)(void))
{
    tam_client_roots.in_callback = tam_client_roots.listening;
    if (callback)
        callback();
    tam_client_roots.in_callback = false;
}

void tam_client_roots_note_span(struct tam_span span)
{
    for (const tam_word *slot = span.begin; slot < span.end; slot++)
        if (tam_word_may_point_into_space(*slot) &&
            !tam_vector_push(&tam_client_roots.pushed,
                             (struct tam_pushed_word){*slot, slot, span.reach}))
            tam_client_roots.incomplete = true;
}

void tam_client_roots_note_kept(char *object)
{
    static struct tam_lock lock;
    tam_lock(&lock);
    if (!tam_vector_push(&tam_client_roots.kept, object))
        tam_client_roots.incomplete = true;
    tam_unlock(&lock);
}
