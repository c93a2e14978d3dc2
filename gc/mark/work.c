#include "gc/mark/work.h"

#include "gc/mark/claim.h"
#include "gc/mark/courtesy.h"
#include "gc/mark/tasks.h"
#include "gc/mark/workers.h"
#include "gc/os/delay.h"
#include "gc/os/system.h"

#include <limits.h>
#include <string.h>

enum {
    SLICE_WORDS = 4096, // Of a root, taken at once.
    MAX_HANDFUL = 1024, // Greys that change hands at once.
    // Waking a thread takes tens of microseconds, so work that takes fewer polls than this is over
    // before it could help.
    POLLS_BEFORE_WAKING = 4,
    POLLS_PER_CLOCK = 2,
};

#define HELPER_SPIN_NS (TAM_NS_PER_MS / 10)
#define HELPER_IDLE_NS (2 * TAM_NS_PER_S)

// A marker, and what the others may see of it. The leader has the first.
static struct seat {
    struct tam_marker marker;
    bool busy; // Atomic.
    size_t polls;
    uint64_t counted_ns; // Up to when its time has been added to `busy_ns`.
    uint64_t busy_ns;    // Atomic.
    struct {
        struct tam_lock lock;
        TAM_VECTOR(tam_grey) greys;
    } queue __attribute__((aligned(64)));
} seats[TAM_MAX_MARKERS] = {{.marker.is_leader = true}};

struct tam_marker *const tam_leader = &seats[0].marker;

static struct {
    struct tam_lock lock;
    TAM_VECTOR(struct tam_span) spans;
    TAM_VECTOR(const void *) leftovers;
    bool lost;
} shared __attribute__((aligned(64)));

// All atomic. A marker counts as busy from before it takes work until after it has put any back. So
// if `stocks` is seen empty and `busy` zero, with no `stints` begun in between, nothing is left.
static struct {
    uint64_t stocks; // A bit for each queue that is not empty.
    bool has_spans;
    bool open;
    bool expects_much;
    bool careful;
    unsigned busy;
    unsigned stints;
    unsigned hungry; // Markers that wait for work, awake or not.
    unsigned sleepers;
    uint32_t wake_ups; // A futex.
    void (*errand)(void);
} hints __attribute__((aligned(64)));

static struct {
    void (*do_piece)(size_t number);
    size_t pieces;
    size_t next; // Atomic.
} chore;

// The leader's own.
static uint64_t leader_deadline_ns;
static int (*stop_request)(void);
static bool leader_is_late;

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)
#define ADD(field, amount) __atomic_fetch_add(&(field), amount, __ATOMIC_SEQ_CST)

static uint64_t bit_of(const struct seat *seat)
{
    return UINT64_C(1) << (seat - seats);
}

static bool has_work(void)
{
    if (LOAD(chore.do_piece))
        return LOAD(chore.next) < LOAD(chore.pieces);
    return LOAD(hints.stocks) || LOAD(hints.has_spans);
}

bool tam_work_is_done(void)
{
    unsigned stints = LOAD(hints.stints);
    return !LOAD(hints.busy) && !has_work() && LOAD(hints.stints) == stints;
}

// A missed wake-up costs only help: the leader can always finish alone.
static void wake_helpers(int count)
{
    tam_note_processor();
    if (!LOAD(hints.sleepers))
        return;
    ADD(hints.wake_ups, 1);
    tam_futex_wake(&hints.wake_ups, count);
}

bool tam_work_offer_span(struct tam_span span)
{
    TAM_SCOPE_OF(&shared.lock, scope);
    if (!tam_vector_push(&shared.spans, span))
        return false;
    if (!hints.has_spans)
        STORE(hints.has_spans, true);
    return true;
}

static bool take_span(struct tam_span *slice)
{
    TAM_SCOPE_OF(&shared.lock, scope);
    if (!shared.spans.count)
        return false;
    struct tam_span *span = &shared.spans.items[shared.spans.count - 1];
    *slice = *span;
    if (span->end - span->begin > SLICE_WORDS)
        span->begin = slice->end = span->begin + SLICE_WORDS;
    else if (--shared.spans.count == 0)
        STORE(hints.has_spans, false);
    return true;
}

void tam_work_leave_to_leader(const void *object)
{
    TAM_SCOPE_OF(&shared.lock, scope);
    if (tam_vector_push(&shared.leftovers, object))
        return;
    tam_task_defer(tam_grey_at(tam_granule_of(object), TAM_LENGTH_LONG));
    shared.lost = true;
}

const void *tam_work_take_leftover(void)
{
    return shared.leftovers.count ? shared.leftovers.items[--shared.leftovers.count] : NULL;
}

void tam_work_drop_stack(struct tam_marker *marker)
{
    while (marker->stack.count)
        tam_task_defer(marker->stack.items[--marker->stack.count]);
    STORE(shared.lost, true);
}

bool tam_work_take_loss(void)
{
    return shared.lost && __atomic_exchange_n(&shared.lost, false, __ATOMIC_SEQ_CST);
}

// The oldest greys go, as they tend to lead to the most work. The newest fill their place.
static bool give(struct seat *seat, size_t count)
{
    TAM_SCOPE_OF(&seat->queue.lock, scope);
    __typeof__(seat->queue.greys) *queue = &seat->queue.greys;
    if (!tam_vector_reserve(queue, queue->count + count))
        return false;
    tam_grey *stack = seat->marker.stack.items;
    memcpy(queue->items + queue->count, stack, count * sizeof *stack);
    queue->count += count;
    size_t left = seat->marker.stack.count -= count;
    memcpy(stack, stack + tam_max(left, count), tam_min(left, count) * sizeof *stack);
    __atomic_fetch_or(&hints.stocks, bit_of(seat), __ATOMIC_SEQ_CST);
    return true;
}

static void give_all(struct seat *seat)
{
    if (seat->marker.stack.count && !give(seat, seat->marker.stack.count))
        tam_work_drop_stack(&seat->marker);
}

// Looks at its own queue first, and then at those that follow, so that thieves spread out.
static bool steal(struct seat *thief)
{
    uint64_t stocks = LOAD(hints.stocks);
    if (!stocks)
        return false;
    uint64_t following = stocks & -bit_of(thief);
    struct seat *seat = &seats[__builtin_ctzll(following ? following : stocks)];
    TAM_SCOPE_OF(&seat->queue.lock, scope);
    __typeof__(seat->queue.greys) *queue = &seat->queue.greys;
    size_t takers = tam_max(LOAD(hints.hungry), 1);
    size_t count = tam_min((queue->count + takers - 1) / takers, MAX_HANDFUL);
    queue->count -= count;
    memcpy(thief->marker.stack.items, queue->items + queue->count, count * sizeof(tam_grey));
    thief->marker.stack.count = count;
    if (!queue->count)
        __atomic_fetch_and(&hints.stocks, ~bit_of(seat), __ATOMIC_SEQ_CST);
    return true;
}

static uint64_t count_time(struct seat *seat)
{
    uint64_t now = tam_now_ns();
    __atomic_store_n(&seat->busy_ns, seat->busy_ns + (now - seat->counted_ns), __ATOMIC_RELAXED);
    return seat->counted_ns = now;
}

static bool should_leave(struct seat *seat, bool reads_clock)
{
    uint64_t now = reads_clock ? count_time(seat) : 0;
    if (!seat->marker.is_leader)
        return !LOAD(hints.open) || tam_is_in_the_way(now);
    return leader_is_late |= now >= leader_deadline_ns || (stop_request && stop_request());
}

// Where much is for the leader alone, helpers would slow it down by handing that back.
static bool leader_keeps_its_work(struct seat *seat)
{
    unsigned lone_steps = seat->marker.lone_steps;
    seat->marker.lone_steps = 0;
    return (!hints.expects_much && seat->polls < POLLS_BEFORE_WAKING) ||
           lone_steps > TAM_STEPS_PER_POLL / 8;
}

static void share(struct seat *seat)
{
    if ((seat->marker.is_leader && leader_keeps_its_work(seat)) || !LOAD(hints.hungry))
        return;
    if (!(LOAD(hints.stocks) & bit_of(seat)) && seat->marker.stack.count >= 2)
        give(seat, tam_min(seat->marker.stack.count / 2, MAX_HANDFUL));
    if (has_work())
        wake_helpers(INT_MAX);
}

// Whoever sees the marker careful also sees its plain stores from before. One that stops being so
// looks again, as an editor may have asked anew and taken the old answer for its own.
static void heed_careful(struct seat *seat)
{
    for (bool careful; (careful = LOAD(hints.careful)) != seat->marker.careful;) {
        tam_hand_over_point();
        STORE(seat->marker.careful, careful);
    }
}

void tam_work_poll(struct tam_marker *marker)
{
    struct seat *seat = (struct seat *)marker;
    tam_hand_over_point();
    heed_careful(seat);
    if (should_leave(seat, ++seat->polls % POLLS_PER_CLOCK == 0))
        give_all(seat);
    else
        share(seat);
}

static void do_chore(struct seat *seat)
{
    for (size_t piece; !should_leave(seat, true) && (piece = ADD(chore.next, 1)) < chore.pieces;) {
        chore.do_piece(piece);
        heed_careful(seat); // Or a GC_free would wait for the whole chore.
    }
}

static void trace_while_possible(struct seat *seat)
{
    for (struct tam_span slice;;) {
        tam_marker_trace(&seat->marker);
        if (should_leave(seat, false))
            return;
        tam_hand_over_point();
        if (steal(seat))
            continue;
        if (!LOAD(hints.has_spans) || !take_span(&slice))
            return;
        tam_mark_span_now(&seat->marker, slice);
        if (slice.end - slice.begin == SLICE_WORDS)
            tam_work_poll(&seat->marker);
    }
}

// A stint lasts from when a marker counts as busy until it finds no more work, or has to leave.
static void work_a_stint(struct seat *seat)
{
    ADD(hints.busy, 1);
    ADD(hints.stints, 1);
    STORE(seat->marker.careful, false);
    STORE(seat->busy, true);
    // Being counted as busy first, a helper either sees the work closed or is waited for.
    if (LOAD(hints.open)) {
        heed_careful(seat);
        seat->counted_ns = tam_now_ns();
        if (LOAD(chore.do_piece))
            do_chore(seat);
        else
            trace_while_possible(seat);
        count_time(seat);
    }
    tam_hand_over_point();
    STORE(seat->busy, false);
    ADD(hints.busy, -1);
}

bool tam_work_join(uint64_t deadline_ns, int (*should_stop)(void))
{
    tam_assert_held(&tam_collector_lock);
    if (!tam_leader->stack.count && tam_work_is_done())
        return true;
    leader_deadline_ns = deadline_ns;
    stop_request = should_stop;
    leader_is_late = false;
    seats[0].polls = 0;
    STORE(hints.open, true);
    for (work_a_stint(seats); !leader_is_late && !tam_work_is_done(); work_a_stint(seats)) {
        ADD(hints.hungry, 1);
        for (unsigned spins = 0; !has_work() && LOAD(hints.busy) && !leader_is_late;) {
            tam_wait_a_moment(&spins);
            leader_is_late = spins % 64 == 0 && tam_now_ns() >= deadline_ns;
        }
        ADD(hints.hungry, -1);
    }
    return !leader_is_late;
}

void tam_work_hand_over(void)
{
    tam_assert_held(&tam_collector_lock);
    give_all(seats);
    STORE(hints.open, true);
    if (has_work())
        wake_helpers(INT_MAX);
}

void tam_work_expect_much(bool expects)
{
    tam_assert_held(&tam_collector_lock);
    STORE(hints.expects_much, expects);
    if (expects)
        wake_helpers(INT_MAX);
}

void tam_work_close(void)
{
    tam_assert_held(&tam_collector_lock);
    if (!hints.open)
        return;
    STORE(hints.open, false);
    for (unsigned spins = 0; LOAD(hints.busy);)
        tam_wait_a_moment(&spins);
}

void tam_work_read_spans(void)
{
    tam_assert(!hints.open);
    for (struct tam_span slice; take_span(&slice);)
        tam_mark_span_now(tam_leader, slice);
}

void tam_work_discard(void)
{
    tam_assert(!hints.open);
    shared.spans.count = shared.leftovers.count = tam_leader->stack.count = 0;
    shared.lost = false;
    STORE(hints.has_spans, false);
    STORE(hints.stocks, 0);
    tam_work_end_chore();
    tam_vector_trim(&shared.spans);
    tam_vector_trim(&shared.leftovers);
    tam_vector_trim(&tam_leader->stack);
    for (size_t i = 0; i < TAM_MAX_MARKERS; i++) {
        if (seats[i].queue.greys.items) {
            seats[i].queue.greys.count = 0;
            tam_vector_trim(&seats[i].queue.greys);
        }
    }
}

void tam_work_begin_chore(void (*do_piece)(size_t number), size_t pieces)
{
    tam_assert(!hints.open);
    give_all(seats);
    STORE(chore.next, 0);
    STORE(chore.pieces, pieces);
    STORE(chore.do_piece, do_piece);
}

void tam_work_end_chore(void)
{
    tam_assert(!hints.open);
    STORE(chore.do_piece, NULL);
}

void tam_work_do_chore(void (*do_piece)(size_t number), size_t pieces)
{
    tam_work_begin_chore(do_piece, pieces);
    tam_work_hand_over();
    tam_work_join(TAM_FOREVER, NULL);
    tam_work_close();
    tam_work_end_chore();
}

void tam_work_set_careful(bool careful)
{
    tam_assert_held(&tam_collector_lock);
    STORE(hints.careful, careful);
    tam_leader->careful = careful;
    for (size_t i = 1; careful && i < tam_workers_count(); i++)
        for (unsigned spins = 0; LOAD(seats[i].busy) && !LOAD(seats[i].marker.careful);)
            tam_wait_a_moment(&spins);
}

uint64_t tam_work_busy_ns(void)
{
    uint64_t ns = seats[0].busy_ns;
    for (size_t i = 1; i <= (size_t)GC_parallel; i++)
        ns += __atomic_load_n(&seats[i].busy_ns, __ATOMIC_RELAXED);
    return ns;
}

size_t tam_work_marked(void)
{
    size_t marked = 0;
    for (size_t i = 0; i <= (size_t)GC_parallel; i++)
        marked += __atomic_load_n(&seats[i].marker.marked, __ATOMIC_RELAXED);
    return marked;
}

size_t tam_work_asked(void)
{
    size_t asked = 0;
    for (size_t i = 0; i <= (size_t)GC_parallel; i++)
        asked += __atomic_load_n(&seats[i].marker.asked, __ATOMIC_RELAXED);
    return asked;
}

static bool may_take_work(void)
{
    return LOAD(hints.open) && has_work();
}

static bool is_needed(void)
{
    return may_take_work() || LOAD(hints.errand);
}

void tam_work_send_on_errand(void (*errand)(void))
{
    if (LOAD(hints.errand) == errand)
        return;
    STORE(hints.errand, errand);
    wake_helpers(1);
}

static void run_errand(void)
{
    void (*errand)(void) = __atomic_exchange_n(&hints.errand, NULL, __ATOMIC_SEQ_CST);
    if (errand)
        errand();
}

// Otherwise a spinning helper only takes a processor from the threads that a pause has let go.
static bool work_may_be_near(void)
{
    return LOAD(hints.open) || LOAD(hints.expects_much);
}

// Returns false if no work came for a long time.
static bool await_work(struct seat *seat)
{
    uint64_t spin_end = tam_now_ns() + HELPER_SPIN_NS;
    for (unsigned spins = 0; !is_needed();) {
        tam_wait_a_moment(&spins);
        if (work_may_be_near() && (spins % 64 || tam_now_ns() < spin_end))
            continue;
        tam_vector_trim(&seat->marker.stack);
        uint32_t wake_ups = LOAD(hints.wake_ups);
        ADD(hints.sleepers, 1);
        bool woken = is_needed() || tam_futex_wait(&hints.wake_ups, wake_ups, HELPER_IDLE_NS);
        ADD(hints.sleepers, -1);
        return woken;
    }
    return true;
}

void tam_work_help(size_t number)
{
    struct seat *seat = &seats[number];
    if (!tam_marker_init(&seat->marker))
        return;
    tam_my_marker = &seat->marker;
    for (ADD(hints.hungry, 1); await_work(seat); ADD(hints.hungry, 1)) {
        ADD(hints.hungry, -1);
        tam_make_way();
        if (may_take_work())
            work_a_stint(seat);
        else
            run_errand();
    }
    ADD(hints.hungry, -1);
    tam_my_marker = NULL;
    tam_vector_free(&seat->marker.stack);
}

// A helper's vectors may have been in the middle of moving, so they are left where they are.
void tam_work_forget_helpers(void)
{
    memset(&hints, 0, sizeof hints);
    shared.lock = seats[0].queue.lock = (struct tam_lock){0};
    for (size_t i = 1; i < TAM_MAX_MARKERS; i++)
        if (seats[i].marker.steps_to_poll || seats[i].marker.stack.items || seats[i].busy_ns)
            seats[i] = (struct seat){0};
}
