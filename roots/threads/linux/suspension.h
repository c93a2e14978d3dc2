// Holding one thread still at the program's request. It stays a root like any other.
// All of it takes the collector lock.
#pragma once

#include "gc/os/base.h"

#include <pthread.h>

void tam_suspend_thread(pthread_t handle);
void tam_resume_thread(pthread_t handle);
bool tam_is_thread_suspended(pthread_t handle);
