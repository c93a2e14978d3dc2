// Exercises the holder that it is linked with.
#include "exercise.h"

static const struct holder *linked_holder(void)
{
    return &holder;
}

int main(void)
{
    exercise(linked_holder, NULL);
    return 0;
}
