#include "shared.h"

__thread slot ours_first[HELD], ours_second[HELD];

slot *slots_by_owner(int which)
{
    return which ? ours_second : ours_first;
}
