// Has the system refuse each of the library's mappings, files and threads in turn.
#include "refusals.h"

#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/resource.h>

TestSuite(refusals, .timeout = 250);

static bool is_one_message(const char *text)
{
    return strncmp(text, "Tamis: ", 7) == 0 && strchr(text, '\n') == text + strlen(text) - 1;
}

static void refuse_each(const char *sort, const char *duration, int least_calls)
{
    const char *subject = BUILT("torture/refusals-subject");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (int call = 1;; call++) {
        char number[16];
        snprintf(number, sizeof number, "%d", call);
        struct outcome got =
            RUN("GC_MARKERS=3", "TAMIS_YOUNG=always", subject, sort, number, duration);
        if (got.status == NOT_MET) {
            cr_assert_gt(call, least_calls, "the library's calls are not seen");
            return;
        }
        cr_expect(got.status == 0 || (got.status == 128 + SIGABRT && is_one_message(got.err)),
                  "%s %d %s: status %d: %s", sort, call, duration, got.status, got.err);
    }
}

Test(refusals, of_one_mapping)
{
    refuse_each("map", "once", 30);
}

Test(refusals, of_all_further_mappings)
{
    refuse_each("map", "onwards", 30);
}

Test(refusals, of_files)
{
    refuse_each("open", "once", 2);
    refuse_each("open", "onwards", 2);
}

Test(refusals, of_threads)
{
    refuse_each("thread", "once", 2);
    refuse_each("thread", "onwards", 2);
}
