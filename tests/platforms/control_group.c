// Reading the room that a control group has left, from made-up files.
#include "gc/os/limits.h"
#include "tests/cases/cgroup_mock.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

static void make_group(void)
{
    CHECK(mkdtemp(group), "mkdtemp: %s", strerror(errno));
    setenv("TAMIS_CGROUP", group, 1);
}

TestSuite(control_group, .init = make_group, .fini = remove_group, .timeout = 60);

static size_t room(void)
{
    GC_INIT();
    return tam_os_memory_room();
}

Test(control_group, the_lower_of_max_and_high_is_the_limit)
{
    put("memory.current", "100\n");
    put("memory.max", "max\n");
    put("memory.high", "max\n");
    cr_assert_eq(room(), SIZE_MAX);
    put("memory.high", "700\n");
    cr_assert_eq(room(), 600);
    put("memory.max", "900\n");
    cr_assert_eq(room(), 600);
    put("memory.max", "500\n");
    cr_assert_eq(room(), 400);
    put("memory.high", "50\n");
    cr_assert_eq(room(), 0);
}

Test(control_group, only_clean_cache_is_room)
{
    put("memory.max", "10000\n");
    put("memory.current", "9999\n");
    put("memory.stat", "inactive_file 1000\nactive_file 2000\n");
    cr_assert_eq(room(), 3001);
    put("memory.stat",
        "anon 500\nfile 9000\nshmem 4000\nfile_dirty 300\nfile_writeback 40\n"
        "active_anon 4500\ninactive_file 1000\nactive_file 2000\nunevictable 2000\n");
    cr_assert_eq(room(), 2661);
    put("memory.stat", "file_dirty 3100\ninactive_file 1000\nactive_file 2000\n");
    cr_assert_eq(room(), 1);
}

Test(control_group, only_clean_cache_is_room_in_version_1)
{
    put("memory.limit_in_bytes", "10000\n");
    put("memory.usage_in_bytes", "9999\n");
    put("memory.stat",
        "dirty 7\nwriteback 7\ninactive_file 70\nactive_file 70\ntotal_cache 9000\n"
        "total_shmem 4000\ntotal_dirty 300\ntotal_writeback 40\n"
        "total_inactive_file 1000\ntotal_active_file 2000\ntotal_unevictable 2000\n");
    cr_assert_eq(room(), 2661);
    put("memory.limit_in_bytes", "9223372036854771712\n");
    cr_assert_eq(room(), SIZE_MAX);
}

static const char *complaint_about(const char *folder)
{
    setenv("TAMIS_CGROUP", folder, 1);
    struct outcome got = run_function(control);
    cr_assert_eq(got.status, 0, "%s", got.err);
    cr_assert(!*got.err || (strstr(got.err, "TAMIS_CGROUP") && !strchr(got.err, '\n')[1]), "%s",
              got.err);
    return got.err;
}

Test(control_group, one_that_cannot_be_read_gets_one_line)
{
    char long_name[600] = {0};
    memset(long_name, '/', sizeof long_name - 1);
    cr_assert(strstr(complaint_about(long_name), strerror(ENAMETOOLONG)));
    cr_assert(strstr(complaint_about("no/such/group"), strerror(ENOENT)));
    cr_assert(strstr(complaint_about("/dev/null"), strerror(ENOTDIR)));
    cr_assert(strstr(complaint_about(group), "sets no limit"));
    put("cpu.max", "max 100000\n");
    cr_assert_str_empty(complaint_about(group));
}
