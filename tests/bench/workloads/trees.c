/* Short-lived binary trees beside a long-lived one. */
#include "tree.h"

int main(void)
{
    GC_INIT();
    return report(tree_churn(19));
}
