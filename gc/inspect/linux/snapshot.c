#include "gc/inspect/linux/snapshot.h"

#include "gc/cycle/events.h"
#include "gc/inspect/linux/reporter.h"
#include "gc/inspect/linux/retention.h"
#include "gc/inspect/profile.h"
#include "gc/os/files.h"
#include "gc/os/settings.h"
#include "gc/os/system.h"
#include "gc/process/init.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// Half of this cost up to 9% on programs that do nothing but allocate.
#define DEFAULT_PERIOD TAM_MIB
#define LEAST_PERIOD (128 * TAM_KIB)

struct file {
    struct tam_output output;
    bool is_failing; // It is tried again, but complained of only once.
};

size_t tam_sample_period;

// Under tam_naming_lock.
static struct file profile = {.output = {.what = "profile", .serial = 1}};
static struct file report = {.output = {.what = "retention report", .serial = 1}};
static size_t saved_changes;
static bool has_finished;
// Static, since a checkpoint may run on a coroutine's small stack.
static char path[PATH_MAX];
static char draft[PATH_MAX + sizeof ".4194304.tmp"];

static _Thread_local bool is_writing;

static bool choose(struct file *file, const char *variable)
{
    // An unwritable file should be known before the program has run for hours.
    if (tam_output_choose(&file->output, variable))
        tam_output_write(&file->output, &(struct tam_buffer){0}, false);
    return file->output.pattern;
}

void tam_profile_init(void)
{
    bool has_profile = choose(&profile, "TAMIS_PROFILE");
    if (!choose(&report, "TAMIS_RETENTION") && !has_profile)
        return;
    size_t period = DEFAULT_PERIOD;
    if (tam_setting_size("TAMIS_PROFILE_PERIOD", &period) && period < LEAST_PERIOD) {
        tam_complain("ignoring TAMIS_PROFILE_PERIOD: expected a size of at least %zuk",
                     LEAST_PERIOD / TAM_KIB);
        period = DEFAULT_PERIOD;
    }
    tam_sample_period = period;
}

static void restart_in_child(void)
{
    int saved_errno = errno;
    tam_known_modules_forget_in_child();
    profile.output.serial = report.output.serial = 1;
    if (!has_finished)
        tam_reporter_start();
    errno = saved_errno;
}

void tam_profile_start(void)
{
    // Before the program changes its directory, or its files are replaced.
    tam_known_modules_update();
    pthread_atfork(NULL, NULL, restart_in_child);
    tam_reporter_start();
}

// False if the caller is writing already, and has come back through a callback or a handler.
static bool begin_writing(uint64_t patience_ns, int *cancel_state)
{
    if (is_writing || !tam_lock_within(&tam_naming_lock, patience_ns))
        return false;
    is_writing = true;
    *cancel_state = tam_os_defer_cancellation();
    return true;
}

static void end_writing(int cancel_state)
{
    is_writing = false;
    tam_unlock(&tam_naming_lock);
    tam_os_restore_cancellation(cancel_state);
}

// A regular file is replaced in one step, so that neither a reader nor a kill finds it half
// written. Anything else is written in place, and so is a file in a folder that takes no new ones.
static int replace_file(struct tam_buffer *buffer)
{
    struct stat old;
    bool exists = lstat(path, &old) == 0;
    (void)snprintf(draft, sizeof draft, "%s.%d.tmp", path, getpid());
    int fd = !buffer->failed && (!exists || S_ISREG(old.st_mode))
                 ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        exists ? old.st_mode & 0666 : 0666)
                 : -1;
    if (fd < 0)
        return tam_buffer_write(buffer, path, false);
    int error = tam_write_all(fd, buffer->bytes.items, buffer->bytes.count);
    int closing_error = tam_os_close(fd);
    if (!error && !closing_error && rename(draft, path) == 0)
        return 0;
    unlink(draft);
    // A file that is mounted by itself cannot be renamed over.
    return error ? error : tam_buffer_write(buffer, path, false);
}

// Frees the buffer.
static bool save(struct file *file, struct tam_buffer buffer)
{
    int error =
        tam_output_path(&file->output, path, sizeof path) ? replace_file(&buffer) : ENAMETOOLONG;
    tam_vector_free(&buffer.bytes);
    if (error && !file->is_failing)
        tam_output_complain(&file->output, path, error);
    file->is_failing = error;
    return !error;
}

static bool save_profile(void)
{
    saved_changes = tam_samples_changes();
    return save(&profile, tam_samples_encode());
}

// A pipe or a device would get one profile after another.
static bool can_be_rewritten(const struct file *file)
{
    struct stat old;
    return file->output.pattern && tam_output_path(&file->output, path, sizeof path) &&
           (stat(path, &old) != 0 || S_ISREG(old.st_mode));
}

void tam_snapshot_checkpoint(void)
{
    int cancel_state;
    if (!begin_writing(0, &cancel_state))
        return;
    if (!has_finished && saved_changes != tam_samples_changes() && can_be_rewritten(&profile))
        save_profile();
    end_writing(cancel_state);
}

static bool survey_and_save(bool walks)
{
    struct tam_buffer text = {0};
    bool is_good = !walks || tam_retention_survey(report.output.pattern ? &text : NULL);
    if (!is_good)
        tam_complain("cannot search the heap: a thread cannot be stopped, or memory is exhausted");
    else if (walks && report.output.pattern)
        is_good = save(&report, text);
    if (profile.output.pattern && !save_profile())
        is_good = false;
    report.output.serial = ++profile.output.serial;
    return is_good;
}

bool tam_snapshot_take(void)
{
    int cancel_state;
    if (!begin_writing(TAM_FOREVER, &cancel_state))
        return false;
    bool is_good = !has_finished && survey_and_save(true);
    end_writing(cancel_state);
    return is_good;
}

void tam_profile_finish(void)
{
    int cancel_state;
    if (!begin_writing(TAM_FOREVER, &cancel_state))
        return;
    has_finished = true;
    survey_and_save(report.output.pattern && tam_initialized);
    end_writing(cancel_state);
}

// A young process may be killed before the reporter's first turn. So the allocating thread makes a
// checkpoint itself whenever the samples have grown by a quarter, which is soon very seldom.
void tam_profile_add(struct tam_object object, size_t weight)
{
    static size_t taken;
    static size_t next_checkpoint;
    int saved_errno = errno;
    tam_samples_add(object, weight);
    size_t count = __atomic_add_fetch(&taken, weight / tam_sample_period, __ATOMIC_RELAXED);
    if (count > __atomic_load_n(&next_checkpoint, __ATOMIC_RELAXED)) {
        __atomic_store_n(&next_checkpoint, count + count / 4, __ATOMIC_RELAXED);
        tam_snapshot_checkpoint();
    }
    errno = saved_errno;
}

static int write_as_asked(const char *given, bool is_report)
{
    int cancel_state;
    if (!begin_writing(TAM_FOREVER, &cancel_state))
        return EDEADLK;
    struct tam_buffer buffer = is_report ? (struct tam_buffer){0} : tam_samples_encode();
    int error = is_report && !tam_retention_survey(&buffer)
                    ? EAGAIN
                    : tam_buffer_write(&buffer, given, false);
    tam_vector_free(&buffer.bytes);
    end_writing(cancel_state);
    return error;
}

int tam_profile_write(const char *given)
{
    return write_as_asked(given, false);
}

int tam_retention_write(const char *given)
{
    return write_as_asked(given, true);
}
