/* What the DLL exports. Marking these in the sources would also change what is exported by any
   module that links the static library. */
{
    global: GC_*; tamis_*; __emutls_get_address; __emutls_register_common;
    local: *;
};
