/* The shared library exports what its sources give default visibility. GC_* and tamis_* carry no
   version, as in Boehm's library.

   The emulated-TLS calls carry two. Code linked against Tamis asks for TAMIS_0, which libgcc_s
   cannot supply even if it is loaded first; code linked against libgcc_s asks for GCC_4.3.0. The
   second names are made here and not with .symver, so that the static archive has no versions. */
VERSION {
    TAMIS_0 {
        global: __emutls_get_address; __emutls_register_common;
        local: tam_*;
    };
    GCC_4.3.0 {};
    /* What libtamis-malloc calls and reads. It works only with the library that it was built with. */
    TAMIS_PRIVATE {
        global: tam_malloc_*;
    };
}

"__emutls_get_address@GCC_4.3.0" = __emutls_get_address;
"__emutls_register_common@GCC_4.3.0" = __emutls_register_common;

/* Lets the collector tell that its module holds nothing of the program's. */
HIDDEN(tam_shared_library_data = tam_tls_modules);
