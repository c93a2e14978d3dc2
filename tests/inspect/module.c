// Variables that only the full symbol table names.
static void *module_data[2];
static _Thread_local void *module_tls[20000];

void **data_place(void)
{
    return &module_data[1];
}

void **tls_place(void)
{
    return &module_tls[10000];
}
