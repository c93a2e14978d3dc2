// Circular lists whose links are embedded in their members. A list's head is a link too.
#pragma once

#include "gc/os/base.h"

// All zeros is both an empty list and a link that is in none.
struct tam_pool_link {
    struct tam_pool_link *next;
    struct tam_pool_link *previous;
};

#define TAM_POOL_MEMBER(link, type, field) ((type *)((char *)(link)-offsetof(type, field)))

TAM_INLINE void tam_pool_link_remove(struct tam_pool_link *link)
{
    struct tam_pool_link *next = link->next;
    struct tam_pool_link *previous = link->previous;
    if (!next)
        return;
    bool was_alone = next == previous;
    previous->next = was_alone ? NULL : next;
    next->previous = was_alone ? NULL : previous;
    *link = (struct tam_pool_link){0};
}

// Takes the link out of any list that it is in, and puts it last in this one.
TAM_INLINE void tam_pool_link_append(struct tam_pool_link *list, struct tam_pool_link *link)
{
    tam_pool_link_remove(link);
    *link = (struct tam_pool_link){list, list->previous ? list->previous : list};
    link->previous->next = link;
    list->previous = link;
}

// The same, but first.
TAM_INLINE void tam_pool_link_prepend(struct tam_pool_link *list, struct tam_pool_link *link)
{
    tam_pool_link_remove(link);
    *link = (struct tam_pool_link){list->next ? list->next : list, list};
    link->next->previous = link;
    list->next = link;
}
