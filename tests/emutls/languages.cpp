#include "languages.h"

__thread slot cxx_slots[HELD];

slot *seen_from_cxx(int language)
{
    return language == IN_C ? c_slots : language == IN_CXX ? cxx_slots : d_slots;
}
