// A user interface with a virtual document. Each event changes the model, renders a whole page
// again, and compares it with the page's last rendering to get a list of patches.
#include "runtime.h"

enum { PAGES = 40, MOST_ITEMS = 900, EVENTS = 10000, MOST_TAGS = 10 };

struct item {
    const char *title;
    uint32_t tags;
    bool done;
};

struct attribute {
    struct attribute *next;
    const char *name, *value;
};

struct element {
    const char *tag, *text;
    struct attribute *attributes;
    struct vector children;
};

struct page {
    struct vector items;
    struct element *shown;
};

static uint64_t seed = 111;

static struct item *item_new(void)
{
    const char *title = text_for(next_random(&seed), 8 + skewed(&seed, 150));
    return NEW(item, title, skewed(&seed, MOST_TAGS), below(&seed, 2));
}

static struct element *add_element(struct element *parent, const char *tag, const char *style,
                                   const char *text)
{
    struct attribute *class = NEW(attribute, NULL, "class", concatenate("list-", style));
    struct element *element = NEW(element, .tag = tag, .text = text, .attributes = class);
    push(&parent->children, element);
    return element;
}

static struct element *render(const struct page *page)
{
    struct element *list = NEW(element, .tag = "ul", .text = "");
    for (size_t i = 0; i < page->items.count; i++) {
        const struct item *item = page->items.items[i];
        struct element *row = add_element(list, "li", item->done ? "done" : "open", "");
        row->attributes = NEW(attribute, row->attributes, "key", text_for(i, 6));
        add_element(row, "label", "title", item->title);
        for (uint32_t tag = 0; tag < item->tags; tag++)
            add_element(row, "span", "tag", text_for(tag, 5));
    }
    return list;
}

static void compare(const struct element *old, struct element *new, struct vector *patches)
{
    if (!old || old->tag != new->tag || strcmp(old->text, new->text) != 0) {
        push(patches, new);
        return;
    }
    for (struct attribute *a = old->attributes, *b = new->attributes; a &&b;
         a = a->next, b = b->next)
        if (strcmp(a->value, b->value) != 0)
            push(patches, b);
    for (size_t i = 0; i < new->children.count; i++)
        compare(i < old->children.count ? old->children.items[i] : NULL, new->children.items[i],
                patches);
}

int main(void)
{
    GC_INIT();
    struct page *pages = GC_MALLOC(PAGES * sizeof *pages);
    for (int i = 0; i < PAGES; i++)
        for (uint32_t left = 20 + below(&seed, MOST_ITEMS); left; left--)
            push(&pages[i].items, item_new());
    uint64_t sum = 0;
    for (int event = 0; event < EVENTS; event++) {
        struct page *page = &pages[skewed(&seed, PAGES)];
        page->items.items[below(&seed, page->items.count)] = item_new();
        struct element *next = render(page);
        struct vector patches = {0};
        compare(page->shown, next, &patches);
        page->shown = next;
        sum = sum * 3 + patches.count;
    }
    return report(sum);
}
