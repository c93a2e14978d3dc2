#include "gc/inspect/leaks.h"

#include "gc/alloc/free.h"
#include "gc/heap/restless.h"
#include "gc/inspect/guards.h"
#include "gc/inspect/profile.h"
#include "gc/mark/mark.h"
#include "gc/os/message.h"

struct finding {
    char *begin;
    bool dead;
    bool leaked;
};

static TAM_VECTOR(struct finding) findings;
static size_t leaks;

static void examine(struct tam_object object, void *finds_leaks)
{
    bool guarded = tam_guards_present(object);
    bool dead = tam_sweep_will_kill(tam_page_of(object.begin), object.state);
    bool leaked = dead && *(bool *)finds_leaks;
    if ((leaked || (guarded && !tam_guards_intact(object))) &&
        tam_vector_push(&findings, (struct finding){object.begin, dead, leaked})) {
        tam_mark_set(object, true);
        leaks += leaked;
    } else if (guarded && dead) {
        tam_guards_erase(object);
    }
}

void tam_leaks_gather(bool finds_leaks)
{
    if (finds_leaks || tam_guards_in_use)
        tam_heap_visit_objects(examine, &finds_leaks);
}

static void report(struct finding finding)
{
    struct tam_object object = tam_object_starting_at(finding.begin);
    bool guarded = tam_guards_present(object);
    if (guarded)
        tam_guards_check(object);
    if (finding.leaked)
        tam_guards_describe("leaked", object);
    if (!finding.dead)
        return;
    if (guarded)
        tam_guards_erase(object);
    if (object.page->notes >= TAM_NOTE_SAMPLE)
        tam_profile_forget(object);
    tam_free_memory(object);
}

void tam_leaks_report(void)
{
    if (!findings.count)
        return;
    if (leaks)
        tam_complain("found %zu leaked object%s", leaks, leaks == 1 ? "" : "s");
    for (size_t i = 0; i < findings.count; i++)
        report(findings.items[i]);
    leaks = 0;
    tam_vector_free(&findings);
}
