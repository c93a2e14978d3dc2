// A social network with about 2 GiB of users and posts in memory. It loads them, and then serves
// requests that write a post or render the latest posts of a user's friends.
#include "runtime.h"

enum { USERS = 600000, POSTS = 6, MOST_FRIENDS = 60, REQUESTS = 500000, SHOWN = 8 };

struct post {
    const struct user *author;
    const char *body;
    uint64_t time;
};

struct user {
    const char *name, *profile;
    struct vector friends;
    struct post *posts[POSTS]; // A ring.
    size_t posted;
};

struct card {
    struct card *next;
    uint64_t time;
    const char *markup;
};

static uint64_t seed = 112, clock_ticks;

static void write_post(struct user *user)
{
    const char *body = text_for(next_random(&seed), 60 + skewed(&seed, 2600));
    user->posts[user->posted++ % POSTS] = NEW(post, user, body, ++clock_ticks);
}

static struct user *user_new(void)
{
    struct user *user = NEW(user, .name = text_for(next_random(&seed), 6 + below(&seed, 14)));
    user->profile = text_for(next_random(&seed), below(&seed, 400));
    for (int i = 0; i < POSTS; i++)
        write_post(user);
    return user;
}

// Into an immutable list that has the newest first.
static struct card *insert(struct card *cards, uint64_t time, const char *markup)
{
    if (!cards || cards->time < time)
        return NEW(card, cards, time, markup);
    return NEW(card, insert(cards->next, time, markup), cards->time, cards->markup);
}

static uint64_t render_timeline(const struct user *user)
{
    struct card *cards = NULL;
    for (size_t i = 0; i < user->friends.count && i < SHOWN; i++) {
        const struct user *friend = user->friends.items[i];
        const struct post *post = friend->posts[(friend->posted - 1) % POSTS];
        const char *heading = concatenate("<h3>", post->author->name);
        cards = insert(cards, post->time, concatenate(heading, post->body));
    }
    uint64_t bytes = 0;
    for (; cards; cards = cards->next)
        bytes = bytes * 3 + strlen(cards->markup);
    return bytes;
}

int main(void)
{
    GC_INIT();
    struct vector users = {0};
    for (uint32_t i = 0; i < USERS; i++) {
        struct user *user = user_new();
        push(&users, user);
        for (uint32_t left = 1 + skewed(&seed, MOST_FRIENDS); left; left--)
            push(&user->friends, users.items[skewed(&seed, i + 1)]);
    }
    uint64_t sum = 0;
    for (int i = 0; i < REQUESTS; i++) {
        struct user *user = users.items[below(&seed, USERS)];
        if (i % 3 == 0)
            write_post(user);
        sum += render_timeline(user);
    }
    return report(sum);
}
