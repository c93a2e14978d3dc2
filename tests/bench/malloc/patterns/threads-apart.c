// Eight threads replace small blocks of their own at random.
#include "pattern.h"

static void *work(void *number)
{
    return (void *)churn((uintptr_t)number, 20000, 1500000, 8, 7);
}

int main(void)
{
    run_threads(work, 8);
}
