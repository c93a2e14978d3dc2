// Replaces blocks of 16 bytes to 256 KiB at random.
#include "pattern.h"

int main(void)
{
    printf("%zu\n", churn(1, 4000, 300000, 16, 14));
}
