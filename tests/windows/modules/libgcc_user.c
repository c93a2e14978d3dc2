#include "shared.h"

slot *slots_by_user(int which)
{
    return which ? ours_second : ours_first;
}
