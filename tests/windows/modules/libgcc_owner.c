#include "shared.h"

__thread slot libgccs_first[HELD], libgccs_second[HELD];

slot *slots_by_libgcc(int which)
{
    return which ? libgccs_second : libgccs_first;
}
