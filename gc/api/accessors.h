// Most of Boehm's settings are a pair of calls around one variable.
#pragma once

// Atomic rather than locked, so that a callback may call them too.
#define TAM_GETTER(type, name, variable)                                                           \
    type GC_get_##name(void)                                                                       \
    {                                                                                              \
        return __atomic_load_n(&(variable), __ATOMIC_RELAXED);                                     \
    }

#define TAM_ACCESSORS(type, name, variable)                                                        \
    void GC_set_##name(type value)                                                                 \
    {                                                                                              \
        __atomic_store_n(&(variable), value, __ATOMIC_RELAXED);                                    \
    }                                                                                              \
    TAM_GETTER(type, name, variable)

// For a callback: once the setter returns, no collection is still using the old one.
#define TAM_LOCKED_ACCESSORS(type, name, variable)                                                 \
    void GC_set_##name(type value)                                                                 \
    {                                                                                              \
        TAM_LOCK_SCOPE();                                                                          \
        __atomic_store_n(&(variable), value, __ATOMIC_RELAXED);                                    \
    }                                                                                              \
    TAM_GETTER(type, name, variable)
