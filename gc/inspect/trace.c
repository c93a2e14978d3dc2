#include "gc/inspect/trace.h"

#include "gc/heap/pages.h"
#include "gc/inspect/output.h"
#include "gc/inspect/stats.h"
#include "gc/inspect/symbols.h"
#include "gc/os/system.h"

#include <string.h>
#include <unistd.h>

static struct tam_output output = {.what = "trace"};
static struct tam_buffer buffer;

// The thread on whose track events go, and its name as last written.
static struct track {
    int process;
    int thread;
    char name[16];
} track;

// A name is any bytes, and the kernel may cut a thread's in the middle of a character.
static void add_escaped(const char *name)
{
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        size_t length = tam_character_length(at);
        if (length == 0 || *at < ' ' || *at == '"' || *at == '\\')
            tam_buffer_print(&buffer, "\\u%04x", length ? *at : 0xfffd);
        else
            tam_buffer_add(&buffer, at, length);
        at += tam_max(length, 1);
    }
}

// Leaves the event open.
static void start_event(const char *phase, const char *name, uint64_t ns)
{
    tam_buffer_print(&buffer,
                     "%s{\"ph\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%zu.%03zu",
                     buffer.bytes.count || !tam_output_is_new(&output) ? ",\n" : "[\n", phase, name,
                     track.process, track.thread, ns / 1000, ns % 1000);
}

static void add_name(const char *of, const char *name)
{
    start_event("M", of, 0);
    tam_buffer_print(&buffer, ",\"args\":{\"name\":\"");
    add_escaped(name);
    tam_buffer_print(&buffer, "\"}}");
}

static void enter_own_track(void)
{
    struct track last = track;
    track = (struct track){.process = getpid(), .thread = tam_os_thread_id()};
    tam_os_thread_name(track.thread, track.name, sizeof track.name);
    if (tam_output_is_new(&output)) {
        char program[TAM_MODULE_PATH_BYTES];
        tam_module_path(program, "");
        add_name("process_name", program);
    }
    if (memcmp(&track, &last, sizeof track) != 0)
        add_name("thread_name", track.name);
}

static void start_slice(const char *name, uint64_t begin_ns, uint64_t end_ns)
{
    uint64_t ns = end_ns - begin_ns;
    start_event("X", name, begin_ns);
    tam_buffer_print(&buffer, ",\"cat\":\"gc\",\"dur\":%zu.%03zu", ns / 1000, ns % 1000);
}

static void add_phase(const char *name, uint64_t begin_ns, uint64_t end_ns)
{
    start_slice(name, begin_ns, end_ns);
    tam_buffer_print(&buffer, "}");
}

static void add_sizes(uint64_t ns, size_t live)
{
    start_event("C", "heap bytes", ns);
    tam_buffer_print(&buffer, ",\"args\":{\"size\":%zu,\"live\":%zu}}", tam_footprint.resident,
                     live);
}

static void flush(void)
{
    tam_output_write(&output, &buffer, !tam_output_is_new(&output));
}

bool tam_trace_init(void)
{
    if (!tam_output_choose(&output, "TAMIS_TRACE"))
        return false;
    enter_own_track();
    add_sizes(tam_now_ns(), 0);
    flush();
    return true;
}

void tam_trace_add_pause(const struct tam_report *report)
{
    if (!output.pattern)
        return;
    const struct tam_pause *pause = &report->last_pause;
    enter_own_track();
    start_slice(!pause->is_final ? "pause"
                : report->young  ? "young collection"
                                 : "full collection",
                pause->stopping_ns, pause->resumed_ns);
    tam_buffer_print(&buffer, ",\"args\":{\"number\":%zu,\"threads\":%zu}}",
                     GC_gc_no + !pause->is_final, report->threads);
    add_phase("stop", pause->stopping_ns, pause->stopped_ns);
    add_phase("mark", pause->stopped_ns, pause->marked_ns);
    add_phase("weak", pause->marked_ns, pause->settled_ns);
    add_phase("resume", pause->settled_ns, pause->resumed_ns);
    flush();
}

// On a track of the process's, apart from any thread's pauses.
static void add_background(const char *name, size_t number, uint64_t begin_ns, uint64_t end_ns)
{
    start_event("b", name, begin_ns);
    tam_buffer_print(&buffer, ",\"cat\":\"gc\",\"id\":%zu}", number);
    start_event("e", name, end_ns);
    tam_buffer_print(&buffer, ",\"cat\":\"gc\",\"id\":%zu}", number);
}

void tam_trace_add(const struct tam_report *report, size_t number)
{
    if (!output.pattern)
        return;
    struct tamis_stats stats;
    tam_stats_get(&stats);
    enter_own_track();
    if (report->concurrent)
        add_background("concurrent marking", number, report->began_ns,
                       report->last_pause.stopping_ns);
    add_background("sweep", number, report->last_pause.resumed_ns, report->swept_ns);
    add_sizes(report->swept_ns, stats.live_bytes);
    start_event("C", "root bytes", report->swept_ns);
    for (size_t sort = 0; sort < TAMIS_ROOT_SORTS; sort++)
        tam_buffer_print(&buffer, "%s\"%s\":%zu", sort ? "," : ",\"args\":{",
                         tam_root_sort_names[sort], stats.root_bytes[sort]);
    tam_buffer_print(&buffer, "}}");
    flush();
}

// A forked child that never collected has no file.
void tam_trace_finish(void)
{
    if (!output.pattern || tam_output_is_new(&output))
        return;
    struct tamis_stats stats;
    tam_stats_get(&stats);
    add_sizes(tam_now_ns(), stats.live_bytes);
    tam_buffer_print(&buffer, "\n]\n");
    flush();
    output.pattern = NULL;
}
