// The formats are those of the Linux Standard Base ("Exception Frames") and of DWARF 5,
// section 6.4.
#include "gc/inspect/linux/lost/unwind.h"

#include <string.h>

// Encodings of pointers. The low four bits give the size.
enum {
    ULEB128 = 0x01,
    UDATA2 = 0x02,
    UDATA4 = 0x03,
    SLEB128 = 0x09,
    SDATA2 = 0x0a,
    SDATA4 = 0x0b,
    SIZE_BITS = 0x0f,
    DATA_RELATIVE = 0x30,
};

// The first three have an operand in their low six bits.
enum operation {
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0x00,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2 = 0x03,
    ADVANCE_LOC4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    DEF_CFA_SF = 0x12,
    DEF_CFA_OFFSET_SF = 0x13,
    VAL_EXPRESSION = 0x16,
    NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE = 0x2e,
};

// In place of a register's offset from the CFA, or of the CFA's register.
enum { UNCHANGED = 0, UNKNOWN = -1 };

// The table's row for one address, as far as it matters here.
struct row {
    int64_t cfa_register;
    int64_t cfa_offset;
    int64_t return_offset;
    int64_t fp_offset;
};

struct machine {
    const uint8_t *at;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_register;
    unsigned pointer_encoding;
    bool has_augmentation;
    uint64_t distance; // From the row's address to the one that is wanted.
    bool has_arrived;
    struct row row;
    struct row initial;
    struct row remembered[4];
    size_t remembered_count;
};

// Both architectures are little-endian.
static uint64_t read_fixed(struct machine *machine, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, machine->at, bytes);
    machine->at += bytes;
    return value;
}

static uint64_t read_leb128(struct machine *machine, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = *machine->at++;
        value |= (byte & 0x7f) << shift % 64;
        if (byte < 0x80)
            return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                            : value;
    }
}

static int64_t read_unsigned(struct machine *machine)
{
    return (int64_t)read_leb128(machine, false);
}

static int64_t read_signed(struct machine *machine)
{
    return (int64_t)read_leb128(machine, true);
}

// Good for a length, or to pass over a pointer.
static uint64_t read_encoded(struct machine *machine, unsigned encoding)
{
    switch (encoding & SIZE_BITS) {
    case ULEB128:
    case SLEB128:
        return read_leb128(machine, false);
    case UDATA2:
    case SDATA2:
        return read_fixed(machine, 2);
    case UDATA4:
    case SDATA4:
        return read_fixed(machine, 4);
    default:
        return read_fixed(machine, 8);
    }
}

static void skip_block(struct machine *machine)
{
    int64_t bytes = read_unsigned(machine);
    machine->at += bytes;
}

static void advance(struct machine *machine, uint64_t delta)
{
    machine->has_arrived =
        __builtin_sub_overflow(machine->distance, delta * machine->code_factor, &machine->distance);
}

static void set_place(struct machine *machine, uint64_t number, int64_t offset)
{
    if (number == machine->return_register)
        machine->row.return_offset = offset;
    else if (number == TAM_DWARF_FP)
        machine->row.fp_offset = offset;
}

static void restore(struct machine *machine, uint64_t number)
{
    set_place(machine, number,
              number == TAM_DWARF_FP ? machine->initial.fp_offset : machine->initial.return_offset);
}

// For the operations whose first operand is a register.
static void run_on_register(struct machine *machine, enum operation operation, uint64_t number)
{
    struct row *row = &machine->row;
    switch (operation) {
    case OFFSET:
    case OFFSET_EXTENDED:
        set_place(machine, number, read_unsigned(machine) * machine->data_factor);
        break;
    case OFFSET_EXTENDED_SF:
        set_place(machine, number, read_signed(machine) * machine->data_factor);
        break;
    case RESTORE:
    case RESTORE_EXTENDED:
        restore(machine, number);
        break;
    case SAME_VALUE:
        set_place(machine, number, UNCHANGED);
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
        row->cfa_register = (int64_t)number;
        if (operation == DEF_CFA)
            row->cfa_offset = read_unsigned(machine);
        else if (operation == DEF_CFA_SF)
            row->cfa_offset = read_signed(machine) * machine->data_factor;
        break;
    default:
        if (operation == REGISTER)
            read_unsigned(machine);
        else if (operation != UNDEFINED)
            skip_block(machine);
        set_place(machine, number, UNKNOWN);
    }
}

// False for an operation that is not understood.
static bool run_one(struct machine *machine)
{
    unsigned byte = *machine->at++;
    enum operation operation = byte & 0xc0 ? byte & 0xc0 : byte;
    switch (operation) {
    case NOP:
    case NEGATE_RA_STATE: // Return addresses are stripped whether they are signed or not.
        return true;
    case ADVANCE_LOC:
        advance(machine, byte & 0x3f);
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        advance(machine, read_fixed(machine, (size_t)1 << (operation - ADVANCE_LOC1)));
        return true;
    case OFFSET:
    case RESTORE:
        run_on_register(machine, operation, byte & 0x3f);
        return true;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case REGISTER:
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
    case EXPRESSION:
    case VAL_EXPRESSION:
        run_on_register(machine, operation, read_leb128(machine, false));
        return true;
    case DEF_CFA_OFFSET:
        machine->row.cfa_offset = read_unsigned(machine);
        return true;
    case DEF_CFA_OFFSET_SF:
        machine->row.cfa_offset = read_signed(machine) * machine->data_factor;
        return true;
    case DEF_CFA_EXPRESSION:
        machine->row.cfa_register = UNKNOWN;
        skip_block(machine);
        return true;
    case GNU_ARGS_SIZE:
        read_unsigned(machine);
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == TAM_COUNT(machine->remembered))
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    default:
        return false;
    }
}

static bool run(struct machine *machine, const uint8_t *end)
{
    while (machine->at < end && !machine->has_arrived)
        if (!run_one(machine))
            return false;
    return true;
}

// Starts on an entry, and returns its end.
static const uint8_t *open_entry(struct machine *machine, const uint8_t *entry)
{
    machine->at = entry;
    uint64_t bytes = read_fixed(machine, 4);
    return machine->at + bytes;
}

static bool run_common_entry(struct machine *machine, const uint8_t *entry)
{
    const uint8_t *end = open_entry(machine, entry);
    read_fixed(machine, 4); // Its identifier.
    uint64_t version = read_fixed(machine, 1);
    const char *augmentation = (const char *)machine->at;
    machine->at += strlen(augmentation) + 1;
    machine->has_augmentation = augmentation[0] == 'z';
    bool is_signal_frame = strchr(augmentation, 'S');
    if ((version != 1 && version != 3) || is_signal_frame ||
        (augmentation[0] && !machine->has_augmentation))
        return false;
    machine->code_factor = read_leb128(machine, false);
    machine->data_factor = read_signed(machine);
    machine->return_register = version == 1 ? read_fixed(machine, 1) : read_leb128(machine, false);
    if (machine->has_augmentation) {
        int64_t bytes = read_unsigned(machine);
        const uint8_t *operations = machine->at + bytes;
        for (const char *letter = augmentation + 1; *letter; letter++) {
            if (*letter == 'R')
                machine->pointer_encoding = (unsigned)read_fixed(machine, 1);
            else if (*letter == 'P')
                read_encoded(machine, (unsigned)read_fixed(machine, 1));
            else if (*letter == 'L')
                read_fixed(machine, 1);
        }
        machine->at = operations;
    }
    return run(machine, end);
}

// Returns the entry of the last function that starts at or before the address, or NULL.
static const uint8_t *find_entry(const uint8_t *index, uintptr_t address, uint64_t *distance)
{
    // Every linker writes these encodings: of the count, and of the table.
    if (index[0] != 1 || index[2] != UDATA4 || index[3] != (DATA_RELATIVE | SDATA4))
        return NULL;
    struct machine header = {.at = index + 4};
    read_encoded(&header, index[1]);
    size_t count = read_fixed(&header, 4);
    const struct {
        int32_t function;
        int32_t entry;
    } *table = (const void *)header.at;
    intptr_t wanted = (intptr_t)(address - (uintptr_t)index);
    size_t end = 0;
    for (size_t high = count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (table[middle].function <= wanted)
            end = middle + 1;
        else
            high = middle;
    }
    if (end == 0)
        return NULL;
    *distance = (uint64_t)(wanted - table[end - 1].function);
    return index + table[end - 1].entry;
}

static bool find_row(struct machine *machine, const uint8_t *index, uintptr_t address)
{
    const uint8_t *entry = find_entry(index, address, &machine->distance);
    if (!entry)
        return false;
    const uint8_t *end = open_entry(machine, entry);
    const uint8_t *link = machine->at;
    if (!run_common_entry(machine, link - read_fixed(machine, 4)))
        return false;
    machine->initial = machine->row;
    machine->at = link + 4;
    read_encoded(machine, machine->pointer_encoding); // The start, which the index gave.
    if (machine->distance >= read_encoded(machine, machine->pointer_encoding))
        return false;
    if (machine->has_augmentation)
        skip_block(machine);
    return run(machine, end);
}

// Registers are saved in whole words, within the frame.
static bool is_slot(int64_t offset)
{
    return offset < 0 && offset > INT32_MIN && offset % 8 == 0;
}

struct tam_unwind_rule tam_unwind_rule_at(const struct tam_module *module, uintptr_t address)
{
    struct machine machine = {.row.cfa_register = UNKNOWN};
    const struct row *row = &machine.row;
    if (!module || !module->unwind_index ||
        !find_row(&machine, (const uint8_t *)(module->base + module->unwind_index), address) ||
        (row->cfa_register != TAM_DWARF_SP && row->cfa_register != TAM_DWARF_FP) ||
        !is_slot(-row->cfa_offset) || !is_slot(row->return_offset) ||
        (row->fp_offset != UNCHANGED && !is_slot(row->fp_offset)))
        return (struct tam_unwind_rule){TAM_UNWIND_END, 0, 0, 0};
    return (struct tam_unwind_rule){
        row->cfa_register == TAM_DWARF_SP ? TAM_UNWIND_FROM_SP : TAM_UNWIND_FROM_FP,
        (int32_t)row->cfa_offset, (int32_t)row->return_offset, (int32_t)row->fp_offset};
}
