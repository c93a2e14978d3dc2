#include "gc/cycle/control_group.h"

#include "gc/os/limits.h"
#include "gc/os/system.h"

// A heap this small is not what brings a control group to its limit, and asking reads files.
#define GROUP_WORTHY_BYTES (16 * TAM_MIB)
#define GROUP_POLL_NS (100 * TAM_NS_PER_MS)
enum { GROUP_RESERVE_SHARE = 12 };

static size_t memory_ceiling = SIZE_MAX;

// Half of the group's room is left for side tables and the rest of the program. Asked again and
// again, that alone would creep up to the limit, which a collection that ends late then passes. So
// a part of all that the heap could have stays free however far it has grown.
void tam_control_group_ask(size_t bytes)
{
    static uint64_t asked_ns;
    static size_t asked_at_bytes;
    uint64_t now = tam_now_ns();
    if (bytes < GROUP_WORTHY_BYTES ||
        (now - asked_ns < GROUP_POLL_NS && bytes < asked_at_bytes + asked_at_bytes / 8))
        return;
    asked_ns = now;
    asked_at_bytes = bytes;
    size_t room = tam_os_memory_room();
    size_t reserve = tam_max(room / 2, (bytes + room) / GROUP_RESERVE_SHARE);
    memory_ceiling = room == SIZE_MAX ? SIZE_MAX : bytes + room - reserve;
}

size_t tam_control_group_ceiling(void)
{
    return memory_ceiling;
}
