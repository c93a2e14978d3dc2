// Windows has no fork.
#include "roots/threads/detention.h"

int tam_detention_find_sole_thread(void)
{
    return 0;
}

bool tam_detention_begin(int thread_id, bool must_sleep)
{
    (void)thread_id, (void)must_sleep;
    return false;
}

void tam_detention_end(void)
{
}

void tam_detention_forget_in_child(void)
{
}
