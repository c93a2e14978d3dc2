// Nothing here takes the loader's lock or a heap's, so a collection may start in DllMain, and may
// stop a thread that holds either.
#include "roots/roots.h"

#include "gc/os/windows/futex.h"
#include "roots/modules/foreign_controls.h"
#include "roots/modules/foreign_tls.h"
#include "roots/modules/ranges.h"
#include "roots/modules/windows/modules.h"
#include "roots/stacks/windows/stack.h"
#include "roots/threads/activity.h"
#include "roots/threads/by_hand.h"
#include "roots/threads/windows/keys.h"
#include "roots/threads/windows/starts.h"
#include "roots/threads/windows/stop.h"
#include "roots/windows/survey.h"

void tam_roots_init_system(void)
{
    if (!tam_keys_are_understood())
        tam_complain("nothing will be collected, because this system keeps FlsSetValue's values in "
                     "an unknown way; Tamis needs Windows 10, version 1903");
    tam_survey_init();
    tam_modules_init();
}

TAM_NOINLINE void tam_roots_enter(void (*function)(void *), void *argument)
{
    TAM_KEEP_LAST_ERROR();
    struct tam_thread *self = tam_thread_self();
    if (!self) {
        function(argument);
        return;
    }
    char *outer_sp = self->saved_sp;
    self->saved_sp = TAM_SPILL_REGISTERS();
    self->stated_top = tam_own_stack_bottom();
    tam_let_threads_run();
    function(argument);
    self->saved_sp = outer_sp;
}

bool tam_world_stop_system(bool calls_program)
{
    (void)calls_program;
    return tam_keys_are_understood() && !tam_lock_was_seized && tam_self && tam_self->saved_sp &&
           tam_threads_stop();
}

bool tam_world_stop_gave_way(void)
{
    return false;
}

// A suspended thread runs nothing.
bool tam_world_has_stayed_still(void)
{
    return true;
}

void tam_world_resume_system(void)
{
    tam_threads_resume();
}

static bool report_thread(struct tam_visit visit, struct tam_thread *thread)
{
    visit.thread_id = thread->id;
    if (thread->internal || (tam_only_known_threads && !thread->claimed)) {
        tam_stacks_pass_over(thread);
        return true;
    }
    if (thread->opted_out) {
        tam_stacks_pass_over(thread);
    } else {
        tam_report(&visit, TAM_ROOT_REGISTERS, thread->register_words,
                   thread->register_words + thread->register_count);
        tam_stacks_report(&visit, thread);
        tam_starts_report(&visit, thread);
    }
    tam_keys_report(&visit, thread);
    tam_modules_report_tls(&visit, thread);
    return tam_foreign_tls_report(&visit, thread);
}

bool tam_roots_visit(tam_root_visitor *visitor, void *context)
{
    const struct tam_visit visit = {.visitor = visitor, .context = context};
    if (!tam_survey_take() || !tam_modules_list())
        return false;
    tam_stacks_begin_visit();
    tam_foreign_report_unthreaded(&visit);
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next)
        if (!report_thread(visit, thread))
            return false;
    tam_stacks_end_visit(&visit);
    tam_modules_report(&visit);
    tam_ranges_report(&visit);
    return tam_results_report(&visit);
}
