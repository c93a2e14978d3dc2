#include "roots/threads/linux/calls/instruction.h"

// In most instructions, register 31 is zero instead.
enum { FRAME_POINTER = 29, LINK = 30, SP = 31, INSTRUCTION_BYTES = 4 };

#define BIT(number) (UINT32_C(1) << (number))
#define CALLER_SAVED ((BIT(19) - 1) | BIT(LINK))

const struct tam_registers tam_registers = {
    .stack_pointer = SP, .frame_pointer = FRAME_POINTER, .link = LINK, .lost_in_call = BIT(0)};

static uint32_t field(uint32_t word, int lowest, int bits)
{
    return word >> lowest & (BIT(bits) - 1);
}

static long signed_field(uint32_t word, int lowest, int bits)
{
    return (int32_t)(word << (32 - lowest - bits)) >> (32 - bits);
}

static uint32_t bit_unless_zero(uint32_t number)
{
    return BIT(number) & ~BIT(SP);
}

static struct tam_instruction computes(uint32_t writes)
{
    return (struct tam_instruction){.writes = writes};
}

static struct tam_instruction sets(uint32_t word, long value)
{
    return (struct tam_instruction){.effect = TAM_COPIES,
                                    .writes = bit_unless_zero(field(word, 0, 5)),
                                    .value = value,
                                    .narrow = !field(word, 31, 1)};
}

static struct tam_instruction copies(uint32_t word, uint32_t source, long addend)
{
    struct tam_instruction instruction = sets(word, addend);
    instruction.source = source;
    instruction.has_source = true;
    return instruction;
}

static struct tam_instruction describe_with_immediate(uint32_t word, uintptr_t address)
{
    uint32_t target = field(word, 0, 5);
    uint32_t source = field(word, 5, 5);
    if ((word & 0x9f000000) == 0x90000000) // adrp
        return sets(word, (long)tam_align_down(address, 4096) +
                              (signed_field(word, 5, 19) * 4 + field(word, 29, 2)) * 4096);
    if ((word & 0x3f800000) == 0x11000000) { // add, sub
        long amount = (long)field(word, 10, 12) << 12 * field(word, 22, 1);
        amount = field(word, 30, 1) ? -amount : amount;
        if (target != SP)
            return copies(word, source, amount);
        return source == SP ? (struct tam_instruction){.stack_change = (int)amount}
                            : computes(BIT(SP));
    }
    if ((word & 0x3f800000) == 0x12800000) { // movn, movz
        uint64_t value = (uint64_t)field(word, 5, 16) << 16 * field(word, 21, 2);
        return sets(word, (long)(field(word, 30, 1) ? value : ~value));
    }
    if ((word & 0xfffffc00) == 0x93407c00 && source != SP) { // sxtw
        struct tam_instruction instruction = copies(word, source, 0);
        instruction.narrow = instruction.extends_sign = true;
        return instruction;
    }
    bool is_logical = (word & 0x1f800000) == 0x12000000 && field(word, 29, 2) != 3;
    return computes(is_logical ? BIT(target) : bit_unless_zero(target));
}

static struct tam_instruction describe_with_registers(uint32_t word)
{
    if ((word & 0x7fe0ffe0) == 0x2a0003e0) { // mov
        uint32_t source = field(word, 16, 5);
        return source == SP ? sets(word, 0) : copies(word, source, 0);
    }
    if ((word & 0x1fe00000) == 0x1a400000) // ccmp
        return computes(0);
    bool may_write_sp = (word & 0x3f200000) == 0x0b200000; // add and sub, extended
    return computes(may_write_sp ? BIT(field(word, 0, 5)) : bit_unless_zero(field(word, 0, 5)));
}

static struct tam_instruction writes_back(uint32_t word, uint32_t writes, long change)
{
    uint32_t base = field(word, 5, 5);
    return base == SP ? (struct tam_instruction){.writes = writes, .stack_change = (int)change}
                      : computes(writes | BIT(base));
}

static struct tam_instruction describe_access(uint32_t word)
{
    bool is_vector = field(word, 26, 1);
    uint32_t first = is_vector ? 0 : bit_unless_zero(field(word, 0, 5));
    if ((word & 0x38000000) == 0x28000000) { // A pair.
        uint32_t second = is_vector ? 0 : bit_unless_zero(field(word, 10, 5));
        uint32_t writes = field(word, 22, 1) ? first | second : 0;
        long bytes = 4 << (is_vector ? field(word, 30, 2) : field(word, 31, 1));
        return field(word, 23, 1) ? writes_back(word, writes, signed_field(word, 15, 7) * bytes)
                                  : computes(writes);
    }
    uint32_t size = field(word, 30, 2);
    uint32_t operation = field(word, 22, 2);
    uint32_t writes = operation ? first : 0;
    if ((word & 0x3b000000) == 0x39000000) { // At an unsigned offset.
        if (!writes || size < 2 || size + operation > 4)
            return computes(writes);
        struct tam_instruction instruction =
            copies(word, field(word, 5, 5), (long)field(word, 10, 12) << size);
        instruction.in_memory = true;
        instruction.narrow = size == 2;
        instruction.extends_sign = operation == 2;
        return instruction;
    }
    if ((word & 0x3b200400) == 0x38000400) // Indexed before or after.
        return writes_back(word, writes, signed_field(word, 12, 9));
    if ((word & 0x3b200400) == 0x38000000 || (word & 0x3b200c00) == 0x38200800)
        return computes(writes);
    return computes(UINT32_MAX);
}

static struct tam_instruction goes_to(enum tam_effect effect, uintptr_t address, long instructions)
{
    return (struct tam_instruction){.effect = effect,
                                    .writes = effect == TAM_CALLS ? CALLER_SAVED : 0,
                                    .value = (long)address + instructions * INSTRUCTION_BYTES};
}

static struct tam_instruction describe_control(uint32_t word, uintptr_t address)
{
    if ((word & 0xfc000000) == 0x14000000)
        return goes_to(TAM_JUMPS, address, signed_field(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
        return goes_to(TAM_BRANCHES, address, signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000)
        return goes_to(TAM_BRANCHES, address, signed_field(word, 5, 14));
    if ((word & 0xfc000000) == 0x94000000)
        return goes_to(TAM_CALLS, address, signed_field(word, 0, 26));
    if ((word & 0xffdffc1f) == 0xd61f0000) { // br, blr
        struct tam_instruction instruction =
            goes_to(field(word, 21, 1) ? TAM_CALLS : TAM_JUMPS, 0, 0);
        instruction.source = field(word, 5, 5);
        instruction.has_source = true;
        return instruction;
    }
    if ((word & 0xfee00000) == 0xd6200000)
        return (struct tam_instruction){.effect = TAM_CALLS, .writes = CALLER_SAVED};
    if ((word & 0xfe000000) == 0xd6000000 || (word & 0xffe00000) == 0xd4200000) // ret, brk
        return (struct tam_instruction){.effect = TAM_JUMPS};
    if (word == 0xd503201f)
        return (struct tam_instruction){.effect = TAM_PADS};
    if ((word & 0xffffff3f) == 0xd503241f) // bti
        return computes(0);
    if ((word & 0xfffff01f) == 0xd503201f) // Other hints may sign an address.
        return computes(BIT(17) | BIT(LINK));
    if (word == 0xd4000001) // svc
        return computes(tam_registers.lost_in_call);
    return computes(bit_unless_zero(field(word, 0, 5)));
}

static struct tam_instruction describe(uint32_t word, uintptr_t address)
{
    if (word == 0)
        return (struct tam_instruction){.effect = TAM_PADS};
    if ((word & 0x1c000000) == 0x10000000)
        return describe_with_immediate(word, address);
    if ((word & 0x1c000000) == 0x14000000)
        return describe_control(word, address);
    if ((word & 0x0a000000) == 0x08000000)
        return describe_access(word);
    if ((word & 0x0e000000) == 0x0a000000)
        return describe_with_registers(word);
    if ((word & 0x0e000000) == 0x0e000000) // A vector instruction may write a general register.
        return computes(bit_unless_zero(field(word, 0, 5)));
    return computes(UINT32_MAX);
}

struct tam_instruction tam_decode(uintptr_t address)
{
    struct tam_instruction instruction = describe(*(const uint32_t *)address, address);
    instruction.bytes = INSTRUCTION_BYTES;
    return instruction;
}

uintptr_t tam_register_value(const ucontext_t *context, int number)
{
    return number == SP ? context->uc_mcontext.sp : context->uc_mcontext.regs[number];
}
