// A thread_local that is constructed at first use, and collects in its destructor.
#include "holder.h"

namespace
{
struct Variable {
    slot slots[HELD] = {};
    slot own[HELD] = {};
    batch *own_batch = hold("a thread_local's constructor", own, HELD);

    ~Variable()
    {
        collect();
        check_held(own_batch, own);
        puts("destroyed");
    }
};

thread_local Variable variable;

slot *slots()
{
    return variable.slots;
}
} // namespace

const struct holder holder = {slots, HELD};
