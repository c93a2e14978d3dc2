void *data_slots[8];
_Thread_local void *tls_slots[8];
