#include "roots/threads/linux/calls/trace.h"

#include "roots/threads/linux/calls/instruction.h"
#include "roots/threads/linux/calls/readable.h"
#include "roots/threads/linux/context.h"

// Branches are looked for this many bytes to each side of a call.
enum { REACH = 320, SMALLEST_PAGE = 4096, WORD_BITS = 64 };
// These bound the time, and the use of a signal stack that may be small.
enum { MOST_STEPS = 200, MOST_DEPTH = 10, MOST_WRAPPERS = 3 };

// The code around a call. Decoding from any byte falls into step within a few instructions.
struct window {
    uintptr_t begin;
    uintptr_t end;
    uint64_t starts[2 * REACH / WORD_BITS];
    uint64_t targets[2 * REACH / WORD_BITS];
};

struct trace {
    const ucontext_t *context;
    int steps;
    int depth;
    int seeks_code;  // If not 0 the value is a destination, which is checked afterwards.
    uintptr_t value; // The latest that was found.
};

// The moment before an instruction ran.
struct point {
    uintptr_t address;
    uintptr_t sp;     // 0 if unknown.
    uint32_t changed; // The registers that have been written since.
};

enum finding { UNKNOWN, FOUND, UNREACHABLE };

static enum finding find(struct trace *trace, const struct window *window, struct point point,
                         int wanted);

static bool has(const struct window *window, const uint64_t *bits, uintptr_t address)
{
    size_t offset = address - window->begin;
    return offset < window->end - window->begin &&
           (bits[offset / WORD_BITS] >> offset % WORD_BITS & 1);
}

static void add(const struct window *window, uint64_t *bits, uintptr_t address)
{
    size_t offset = address - window->begin;
    if (offset < window->end - window->begin)
        bits[offset / WORD_BITS] |= UINT64_C(1) << offset % WORD_BITS;
}

static bool may_branch(const struct tam_instruction *instruction)
{
    return (instruction->effect == TAM_BRANCHES || instruction->effect == TAM_JUMPS) &&
           !instruction->has_source && !instruction->in_memory;
}

// False if no instruction can be read at `middle`.
static bool survey(struct window *window, uintptr_t middle)
{
    if (!tam_is_readable((const void *)middle))
        return false;
    uintptr_t page = tam_align_down(middle, SMALLEST_PAGE);
    *window = (struct window){.begin = middle - REACH, .end = middle + REACH};
    if (window->begin < page && !tam_is_readable((const void *)window->begin))
        window->begin = page;
    uintptr_t last_read = window->end + TAM_DECODING_REACH;
    if (last_read >= page + SMALLEST_PAGE && !tam_is_readable((const void *)last_read))
        window->end = page + SMALLEST_PAGE - TAM_DECODING_REACH;
    for (uintptr_t at = window->begin; at < window->end;) {
        struct tam_instruction instruction = tam_decode(at);
        add(window, window->starts, at);
        if (may_branch(&instruction))
            add(window, window->targets, (uintptr_t)instruction.value);
        at += instruction.bytes;
    }
    return has(window, window->starts, middle);
}

// 0 if it is outside the window.
static uintptr_t instruction_before(const struct window *window, uintptr_t address)
{
    while (--address >= window->begin)
        if (has(window, window->starts, address))
            return address;
    return 0;
}

static struct point undo(struct point point, uintptr_t address,
                         const struct tam_instruction *instruction)
{
    bool loses_sp = !point.sp || (instruction->writes >> tam_registers.stack_pointer & 1);
    return (struct point){address, loses_sp ? 0 : point.sp - instruction->stack_change,
                          point.changed | instruction->writes};
}

static bool load(uintptr_t address, size_t bytes, uintptr_t *value)
{
    *value = 0;
    return tam_read_if_readable(value, address, bytes);
}

// Only a function's own frame is sure to hold what it held then.
static bool is_in_frame(const struct tam_instruction *instruction, struct point point,
                        uintptr_t address)
{
    return instruction->has_source &&
           (instruction->source == tam_registers.stack_pointer ||
            instruction->source == tam_registers.frame_pointer) &&
           address + tam_red_zone_bytes - point.sp < SMALLEST_PAGE;
}

// Finds the operand of the instruction that ran at this point.
static bool evaluate(struct trace *trace, const struct window *window, struct point point,
                     const struct tam_instruction *instruction)
{
    trace->value = 0;
    if (instruction->has_source && find(trace, window, point, instruction->source) != FOUND)
        return false;
    trace->value += instruction->value;
    if (instruction->in_memory &&
        !((trace->seeks_code || is_in_frame(instruction, point, trace->value)) &&
          load(trace->value, instruction->narrow ? 4 : 8, &trace->value)))
        return false;
    if (instruction->narrow)
        trace->value = instruction->extends_sign ? (uintptr_t)(int32_t)trace->value
                                                 : (uintptr_t)(uint32_t)trace->value;
    return true;
}

// Where the call or jump at this point went, or 0.
static uintptr_t destination(struct trace *trace, const struct window *window, struct point point)
{
    struct tam_instruction instruction = tam_decode(point.address);
    trace->seeks_code++;
    bool found = evaluate(trace, window, point, &instruction);
    trace->seeks_code--;
    return found ? trace->value : 0;
}

// For a function that ends in a jump and has no other way out, as a linker's stub or a thin wrapper
// does. Surveys it and returns that jump, or else 0.
static uintptr_t final_jump(struct window *window, uintptr_t function)
{
    if (!survey(window, function))
        return 0;
    for (uintptr_t at = function; at < window->end;) {
        struct tam_instruction instruction = tam_decode(at);
        if (instruction.effect == TAM_JUMPS || instruction.effect == TAM_BRANCHES)
            return instruction.effect == TAM_JUMPS ? at : 0;
        at += instruction.bytes;
    }
    return 0;
}

// 0 if it is unknown. The point is in a function that has no frame yet.
static uintptr_t return_address_at(const struct trace *trace, struct point point)
{
    uintptr_t address = 0;
    if (tam_registers.link < 0)
        load(point.sp, sizeof address, &address);
    else if (!(point.changed >> tam_registers.link & 1))
        address = tam_register_value(trace->context, tam_registers.link);
    return address;
}

// If the point is the start of a function, moves it to the call or jump that led there, and surveys
// the code around that.
static bool leave_function(struct trace *trace, struct window *window, struct point *point)
{
    uintptr_t return_address = return_address_at(trace, *point);
    if (!survey(window, return_address))
        return false;
    struct point at = {instruction_before(window, return_address), point->sp, point->changed};
    if (!at.address || tam_decode(at.address).effect != TAM_CALLS)
        return false;
    if (tam_registers.link < 0)
        at.sp += sizeof(tam_word);
    else
        at.changed |= UINT32_C(1) << tam_registers.link;
    // A wrapper may have written any register that it need not keep.
    struct point call = {at.address, at.sp, at.changed | tam_decode(at.address).writes};
    uintptr_t next = destination(trace, window, call);
    for (int wrappers = 0; next != point->address; wrappers++) {
        at = (struct point){wrappers < MOST_WRAPPERS ? final_jump(window, next) : 0, point->sp,
                            point->changed};
        if (!at.address)
            return false;
        next = destination(trace, window,
                           (struct point){.address = at.address, .changed = UINT32_MAX});
    }
    *point = at;
    return true;
}

// UNREACHABLE if the point is not the start of the running function.
static TAM_NOINLINE enum finding find_in_caller(struct trace *trace, struct point point, int wanted)
{
    struct window window;
    if (!leave_function(trace, &window, &point))
        return UNREACHABLE;
    return find(trace, &window, point, wanted) == FOUND ? FOUND : UNKNOWN;
}

// For a point that branches lead to. `so_far` is from the instruction before it.
static enum finding join_branches(struct trace *trace, const struct window *window,
                                  struct point point, int wanted, enum finding so_far)
{
    uintptr_t value = trace->value;
    for (uintptr_t at = window->begin; at < window->end && so_far != UNKNOWN;) {
        struct tam_instruction instruction = tam_decode(at);
        if (may_branch(&instruction) && (uintptr_t)instruction.value == point.address) {
            if (find(trace, window, undo(point, at, &instruction), wanted) != FOUND ||
                (so_far == FOUND && trace->value != value))
                return UNKNOWN;
            so_far = FOUND;
            value = trace->value;
        }
        at += instruction.bytes;
    }
    return so_far;
}

static enum finding walk_back(struct trace *trace, const struct window *window, struct point point,
                              int wanted)
{
    for (bool only_padding = true; ++trace->steps <= MOST_STEPS;) {
        uintptr_t address = instruction_before(window, point.address);
        struct tam_instruction previous =
            address ? tam_decode(address) : (struct tam_instruction){.effect = TAM_JUMPS};
        enum finding finding =
            previous.effect >= TAM_JUMPS ? find_in_caller(trace, point, wanted) : UNREACHABLE;
        if (finding != UNREACHABLE)
            return finding;

        bool is_target = has(window, window->targets, point.address);
        struct point before = undo(point, address, &previous);
        if (previous.effect == TAM_JUMPS) {
            // Code that nothing is seen to reach is reached from somewhere else.
            finding = address && (only_padding || is_target) ? UNREACHABLE : UNKNOWN;
        } else if (previous.writes >> wanted & 1) {
            finding = previous.effect == TAM_COPIES && evaluate(trace, window, before, &previous)
                          ? FOUND
                          : UNKNOWN;
        } else if (is_target) {
            finding = find(trace, window, before, wanted);
            if (finding == UNREACHABLE && previous.effect != TAM_PADS)
                finding = UNKNOWN;
        } else {
            only_padding &= previous.effect == TAM_PADS;
            point = before;
            continue;
        }
        return is_target ? join_branches(trace, window, point, wanted, finding) : finding;
    }
    return UNKNOWN;
}

// Leaves a register's value at this point in trace->value.
static enum finding find(struct trace *trace, const struct window *window, struct point point,
                         int wanted)
{
    if (wanted == tam_registers.stack_pointer) {
        trace->value = point.sp;
        return point.sp ? FOUND : UNKNOWN;
    }
    if (!(point.changed >> wanted & 1)) {
        trace->value = tam_register_value(trace->context, wanted);
        return FOUND;
    }
    if (trace->depth == MOST_DEPTH)
        return UNKNOWN;
    trace->depth++;
    enum finding finding = walk_back(trace, window, point, wanted);
    trace->depth--;
    return finding;
}

bool tam_trace_lost_register(const ucontext_t *context, uintptr_t site, long *value)
{
    struct trace trace = {.context = context};
    struct window window;
    struct point point = {site, tam_register_value(context, tam_registers.stack_pointer),
                          tam_registers.lost_in_call};
    if (!survey(&window, site) || find(&trace, &window, point, tam_registers.result) != FOUND)
        return false;
    *value = (long)trace.value;
    return true;
}
