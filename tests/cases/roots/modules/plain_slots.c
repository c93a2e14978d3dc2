// Slots in the data and TLS of a module that knows nothing of the collector.
static void *volatile in_data[100];
static __thread void *volatile in_tls[100];

void *volatile *plain_slots(int is_tls)
{
    return is_tls ? in_tls : in_data;
}
