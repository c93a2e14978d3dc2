// A chat server. Four threads post to rooms that they share; a message is kept in its room's
// history and in its readers' inboxes, and users log out and are replaced.
#include "runtime.h"

enum { THREADS = 4, POSTS = 300000, ROOMS = 2000, MEMBERS = 16, HISTORY = 64, READERS = 4 };

struct message {
    const char *author, *body;
    size_t length;
};

struct delivery {
    struct delivery *next;
    struct message *message;
};

struct user {
    const char *name;
    struct delivery *inbox;
};

struct room {
    pthread_mutex_t lock;
    struct user *members[MEMBERS];
    struct message *history[HISTORY];
    size_t posted;
    uint64_t bytes_read;
};

static struct room *rooms[ROOMS];

static struct user *log_in(uint64_t *seed)
{
    return NEW(user, text_for(next_random(seed), 4 + below(seed, 12)), NULL);
}

static void read_inbox(struct room *room, struct user *user)
{
    for (; user->inbox; user->inbox = user->inbox->next) {
        const struct message *message = user->inbox->message;
        const char *frame = concatenate(concatenate(message->author, ": "), message->body);
        room->bytes_read += strlen(strchr(frame, ':') + 2);
    }
}

static void *serve(void *first_seed)
{
    uint64_t seed = (uintptr_t)first_seed;
    for (int i = 0; i < POSTS; i++) {
        struct room *room = rooms[skewed(&seed, ROOMS)];
        size_t length = below(&seed, 500) ? 5 + skewed(&seed, 600) : below(&seed, 30000);
        struct message *message = NEW(message, NULL, text_for(next_random(&seed), length), length);
        pthread_mutex_lock(&room->lock);
        struct user **author = &room->members[below(&seed, MEMBERS)];
        message->author = (*author)->name;
        room->history[room->posted++ % HISTORY] = message;
        for (int reader = 0; reader < READERS; reader++) {
            struct user *user = room->members[below(&seed, MEMBERS)];
            user->inbox = NEW(delivery, user->inbox, message);
        }
        read_inbox(room, *author);
        if (below(&seed, 30) == 0)
            *author = log_in(&seed);
        pthread_mutex_unlock(&room->lock);
    }
    return NULL;
}

int main(void)
{
    GC_INIT();
    uint64_t seed = 110, sum = 0;
    for (int i = 0; i < ROOMS; i++) {
        rooms[i] = NEW(room, .lock = PTHREAD_MUTEX_INITIALIZER);
        for (int member = 0; member < MEMBERS; member++)
            rooms[i]->members[member] = log_in(&seed);
    }
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, serve, (void *)(seed + i));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    // Every delivery is read once, so the sum does not depend on how the threads took turns.
    for (int i = 0; i < ROOMS; i++) {
        for (int member = 0; member < MEMBERS; member++)
            read_inbox(rooms[i], rooms[i]->members[member]);
        sum += rooms[i]->bytes_read;
    }
    return report(sum);
}
