// Every way to build TLS, in every place that it can be loaded. meson.build makes the holders.
#include "tests/support/process.h"

#include <criterion/criterion.h>

TestSuite(matrix, .timeout = 120);

#define MODULE(name) BUILT("tls/" name ".so")
#define PROGRAM(name) BUILT("tls/" name)

static void expect_success(struct outcome got, const char *output)
{
    cr_assert_eq(got.status, 0, "status %d: %s", got.status, got.err);
    cr_assert_str_eq(got.out, output);
    cr_assert_str_empty(got.err);
}

#define IN_PROGRAM(test, name, output)                                                             \
    Test(matrix, test##_in_the_program)                                                            \
    {                                                                                              \
        expect_success(RUN(PROGRAM(name)), output);                                                \
    }

#define IN_LIBRARIES(test, name, ending, output)                                                   \
    Test(matrix, test##_in_a_start_up_library)                                                     \
    {                                                                                              \
        expect_success(RUN("LD_PRELOAD=" MODULE(name), PROGRAM("loaded"), MODULE(name), "keep"),   \
                       output);                                                                    \
    }                                                                                              \
    Test(matrix, test##_in_a_loaded_module)                                                        \
    {                                                                                              \
        expect_success(RUN(PROGRAM("loaded"), MODULE(name), ending), output);                      \
    }

#define EVERYWHERE(test, name) IN_PROGRAM(test, name, "") IN_LIBRARIES(test, name, "unload", "")

// A module with destructors still to run is not unloaded.
#define DESTROYED "destroyed\ndestroyed\ndestroyed\ndestroyed\n"
#define EVERYWHERE_IN_CXX(test, name)                                                              \
    IN_PROGRAM(test, name, DESTROYED) IN_LIBRARIES(test, name, "keep", DESTROYED)

EVERYWHERE(gcc_general_dynamic, "gcc-global-dynamic")
EVERYWHERE(gcc_local_dynamic, "gcc-local-dynamic")
EVERYWHERE(gcc_initial_exec, "gcc-initial-exec")
IN_PROGRAM(gcc_local_exec, "gcc-local-exec", "")
EVERYWHERE(gcc_small_descriptors, "gcc-small-descriptors")
EVERYWHERE(gcc_large_descriptors, "gcc-large-descriptors")
IN_LIBRARIES(gcc_large, "gcc-large", "unload", "")
EVERYWHERE(clang_general_dynamic, "clang-global-dynamic")
EVERYWHERE(clang_local_dynamic, "clang-local-dynamic")
EVERYWHERE(clang_initial_exec, "clang-initial-exec")
IN_PROGRAM(clang_local_exec, "clang-local-exec", "")
EVERYWHERE(clang_emulated, "clang-emulated")
EVERYWHERE(clang_large_emulated, "clang-large-emulated")
EVERYWHERE_IN_CXX(gcc_thread_local, "gcc-cxx")
EVERYWHERE_IN_CXX(clang_thread_local, "clang-cxx")
EVERYWHERE_IN_CXX(clang_emulated_thread_local, "clang-emulated-cxx")

IN_PROGRAM(statically_linked, "gcc-static", "")
IN_PROGRAM(statically_linked_emulated, "clang-static-emulated", "")
IN_PROGRAM(threadprivate_on_libgomp, "gcc-openmp", "")
IN_PROGRAM(threadprivate_on_libomp, "clang-openmp", "")

Test(matrix, tamis_is_loaded_after_threads_exist)
{
    expect_success(RUN(PROGRAM("host"), MODULE("plugin")), "absent at start-up\n");
}

Test(matrix, tamis_is_a_second_level_dependency)
{
    expect_success(RUN(PROGRAM("host-with-plugin"), MODULE("plugin")), "present at start-up\n");
}
