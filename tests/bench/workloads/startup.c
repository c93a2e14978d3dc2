/* A short command: start, allocate a little, exit. */
#include "tree.h"

int main(void)
{
    GC_INIT();
    return report(tree_count(tree_new(11)));
}
