// Starting a thread that has a record from its first instruction on.
#pragma once

#include "roots/report.h"

#include <pthread.h>

// As pthread_create. `registered` is what GC_thread_is_registered will say in the new thread.
int tam_launch_thread(pthread_t *handle, const pthread_attr_t *attributes,
                      void *(*function)(void *), void *argument, bool registered);

// Both need tam_threads_lock.
void tam_launches_report(const struct tam_visit *visit);
void tam_launches_forget(void);
