// A module that does not link the collector, so that it can be loaded into another namespace.
static void *volatile in_data[100];
static _Thread_local void *volatile in_tls[100];

void *volatile *data_slots(void)
{
    return in_data;
}

void *volatile *tls_slots(void)
{
    return in_tls;
}
