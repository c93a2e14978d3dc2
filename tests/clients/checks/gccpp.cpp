// libgccpp replaces the global `new`, so that all of its memory is scanned.
#include "../../support/batch.h"

#include <vector>

int main()
{
    auto *vector = new std::vector<void *>(HELD);
    CHECK(GC_base(vector) == vector, "`new` did not allocate in the collector's heap");
    batch *held = hold("memory from libgccpp", vector->data(), HELD);
    collect();
    check_held(held, vector->data());
    delete vector;
    check_reclaimed(held);
}
