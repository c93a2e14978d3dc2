// Starting a thread that has a record from its first instruction on.
#pragma once

#include "roots/report.h"

#include <pthread.h>

// As pthread_create. The thread counts as registered.
int tam_launch_thread(pthread_t *handle, const pthread_attr_t *attributes,
                      void *(*function)(void *), void *argument);

// Both need tam_threads_lock.
void tam_launches_report(const struct tam_visit *visit);
void tam_launches_forget(void);
