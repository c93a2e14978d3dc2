// Replaces blocks of 256 KiB to 16 MiB at random.
#include "pattern.h"

int main(void)
{
    printf("%zu\n", churn(1, 24, 1500, (size_t)256 << 10, 6));
}
