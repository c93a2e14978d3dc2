#include "emutls/access.h"

#include <pthread.h>

// The loader binds every module to one runtime, so whatever comes here is ours.
void *tam_emutls_miss(struct tam_emutls_control *control)
{
    return tam_emutls_first_access(control);
}

__attribute__((constructor)) static void install_fork_handlers(void)
{
    pthread_atfork(NULL, NULL, tam_emutls_note_thread_id);
}
