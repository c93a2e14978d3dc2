// Actors: coroutines with mailboxes, which any worker thread may run.
//
// Nothing keeps a list of them. One that waits for a message which nobody can send any more is
// garbage, together with its stack and all that the stack holds.
#pragma once

#include <stddef.h>

struct actor;
typedef void behaviour(struct actor *self);

void start_workers(int count);
// Waits until every actor has finished or is waiting for a message.
void await_quiet(void);

struct actor *spawn(behaviour *run);
void send(struct actor *to, void *value);
// Parks the actor until it has a message. It may wake up on another thread.
void *receive(struct actor *self);

// How often an actor has woken up on another thread than before.
size_t migrations(void);
// Zeroed and collected. Ends the program if there is no memory.
void *allocate(size_t bytes);
