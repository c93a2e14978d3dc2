// A text editor. Buffers are persistent balanced trees of lines, each edit leaves a version in the
// undo history, and the lines around the cursor are highlighted again after every key.
#include "runtime.h"

enum { BUFFERS = 12, LINES = 20000, HISTORY = 4000, KEYS = 600000, REDRAWN = 6, WIDEST = 120 };

struct lines {
    struct lines *left, *right;
    const char *text;
    size_t count;
};

struct span {
    struct span *next;
    const char *text;
    int colour;
};

struct buffer {
    struct lines *history[HISTORY];
    size_t version, cursor;
};

static uint64_t seed = 105;

static size_t count_of(const struct lines *lines)
{
    return lines ? lines->count : 0;
}

static struct lines *load(size_t count)
{
    if (count == 0)
        return NULL;
    const char *text = text_for(next_random(&seed), below(&seed, WIDEST));
    return NEW(lines, load(count / 2), load(count - 1 - count / 2), text, count);
}

static const char *line_at(const struct lines *lines, size_t index)
{
    size_t before = count_of(lines->left);
    if (index == before)
        return lines->text;
    return index < before ? line_at(lines->left, index) : line_at(lines->right, index - before - 1);
}

static struct lines *with_line(const struct lines *lines, size_t index, const char *text)
{
    struct lines *copy = NEW(lines, lines->left, lines->right, lines->text, lines->count);
    size_t before = count_of(lines->left);
    if (index == before)
        copy->text = text;
    else if (index < before)
        copy->left = with_line(lines->left, index, text);
    else
        copy->right = with_line(lines->right, index - before - 1, text);
    return copy;
}

static struct span *highlight(const char *text)
{
    struct span *spans = NULL;
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        length = 2 + (size_t)(*text - 'a') < left ? 2 + (size_t)(*text - 'a') : left;
        spans = NEW(span, spans, string_of(text, length), *text % 8);
    }
    return spans;
}

static uint64_t press_key(struct buffer *buffer)
{
    if (below(&seed, 20) == 0)
        buffer->cursor = below(&seed, LINES - REDRAWN);
    struct lines *lines = buffer->history[buffer->version % HISTORY];
    const char *old = line_at(lines, buffer->cursor);
    const char *text = strlen(old) < WIDEST ? concatenate(old, text_for(seed, 1)) : "";
    lines = buffer->history[++buffer->version % HISTORY] = with_line(lines, buffer->cursor, text);
    uint64_t drawn = 0;
    for (size_t row = 0; row < REDRAWN; row++)
        for (struct span *at = highlight(line_at(lines, buffer->cursor + row)); at; at = at->next)
            drawn += at->colour + at->text[0];
    return drawn;
}

int main(void)
{
    GC_INIT();
    struct buffer *buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = NEW(buffer, .history = {load(LINES)});
    struct buffer *current = buffers[0];
    uint64_t sum = 0;
    for (int key = 0; key < KEYS; key++) {
        if (key % 500 == 0)
            current = buffers[skewed(&seed, BUFFERS)];
        sum += press_key(current);
    }
    return report(sum);
}
