// What glibc tells debuggers about its layout. It exports all this from version 2.34; before that,
// and for some names in a static link, the addresses are NULL.
#pragma once

#include "gc/os/base.h"

#define TAM_GLIBC_SYMBOL(name) __asm__(name) __attribute__((weak, visibility("default")))

struct tam_glibc_field {
    uint32_t bits;
    uint32_t count;
    uint32_t offset;
};

#define TAM_GLIBC_FIELD(variable, name)                                                            \
    extern const struct tam_glibc_field variable TAM_GLIBC_SYMBOL("_thread_db_" name)

TAM_GLIBC_FIELD(glibc_thread_links, "pthread_list");
TAM_GLIBC_FIELD(glibc_thread_id, "pthread_tid");
TAM_GLIBC_FIELD(glibc_thread_progress, "pthread_cancelhandling");
TAM_GLIBC_FIELD(glibc_thread_keys, "pthread_specific");
TAM_GLIBC_FIELD(glibc_loader_stacks_used, "rtld_global__dl_stack_used");
TAM_GLIBC_FIELD(glibc_loader_stacks_user, "rtld_global__dl_stack_user");
TAM_GLIBC_FIELD(glibc_loader_tls_modules, "rtld_global__dl_tls_dtv_slotinfo_list");
TAM_GLIBC_FIELD(glibc_tls_modules_items, "dtv_slotinfo_list_slotinfo");
TAM_GLIBC_FIELD(glibc_tls_module_map, "dtv_slotinfo_map");
TAM_GLIBC_FIELD(glibc_map_tls_offset, "link_map_l_tls_offset");

extern const uint32_t glibc_thread_bytes TAM_GLIBC_SYMBOL("_thread_db_sizeof_pthread");
// The loader's global state.
extern char *const glibc_loader TAM_GLIBC_SYMBOL("__nptl_rtld_global");

// Exported by every version. On x86-64 the size includes the thread's descriptor.
void glibc_static_tls_size(size_t *bytes, size_t *alignment)
    TAM_GLIBC_SYMBOL("_dl_get_tls_static_info");
