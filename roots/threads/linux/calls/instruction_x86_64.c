#include "roots/threads/linux/calls/instruction.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, NO_REGISTER = 31 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, MOST_PREFIXES = 14 };
// Opcodes from the second map are numbered from here, and all later ones count as one.
enum { SECOND_MAP = 0x100, VECTOR_OPCODE = 0x200 };

#define BIT(number) (UINT32_C(1) << (number))
#define CALLER_SAVED                                                                               \
    (BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RSI) | BIT(RDI) | BIT(R8) | BIT(R9) | BIT(R10) | BIT(R11))

const struct tam_registers tam_registers = {.stack_pointer = RSP,
                                            .frame_pointer = RBP,
                                            .link = -1,
                                            .result = RAX,
                                            .lost_in_call = BIT(RAX) | BIT(RCX) | BIT(R11)};

// What follows each opcode of the first two maps, sixteen to a row. m: a ModRM byte. b, w, d: an
// immediate of 1, 2 or 4 bytes. z: one of the operand's size, up to 4; v: up to 8. B, Z: ModRM,
// then b or z. t, T: the same, but only `test` has the immediate. e: 3 bytes. a: an address. p: a
// prefix.
static const char forms[] = "mmmmbz..mmmmbz.."
                            "mmmmbz..mmmmbz.."
                            "mmmmbzp.mmmmbzp."
                            "mmmmbzp.mmmmbzp."
                            "................"
                            "................"
                            "...mppppzZbB...."
                            "bbbbbbbbbbbbbbbb"
                            "BZ.Bmmmmmmmmmmmm"
                            "................"
                            "aaaa....bz......"
                            "bbbbbbbbvvvvvvvv"
                            "BBw...BZe.w..b.."
                            "mmmm....mmmmmmmm"
                            "bbbbbbbbdd.b...."
                            "p.pp..tT......mm"

                            "mmmm.........m.B"
                            "mmmmmmmmmmmmmmmm"
                            "mmmm....mmmmmmmm"
                            "........m.B....."
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm"
                            "BBBBmmm.mm..mmmm"
                            "dddddddddddddddd"
                            "mmmmmmmmmmmmmmmm"
                            "...mBm.....mBmmm"
                            "mmmmmmmmmmBmmmmm"
                            "mmBmBBBm........"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm";
static_assert(sizeof forms == VECTOR_OPCODE + 1, "two maps of 256 opcodes");

// An instruction, split into its fields.
struct fields {
    const uint8_t *next;
    long displacement;
    long immediate;
    int opcode;
    uint8_t rex;
    uint8_t reg;
    uint8_t rm;   // NO_REGISTER if that operand is in memory.
    uint8_t base; // NO_REGISTER unless its address is just this plus the displacement.
    bool unusual; // It has 16 bits, a short address, or a thread's segment.
    bool short_operand;
    bool from_next; // Its address is the displacement from the next instruction.
};

static long take_signed(struct fields *fields, size_t bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value |= (uint64_t)*fields->next++ << 8 * i;
    return bytes ? (long)(value << (64 - 8 * bytes)) >> (64 - 8 * bytes) : 0;
}

// Returns the form of the rest.
static char take_opcode(struct fields *fields)
{
    for (int count = 0; count < MOST_PREFIXES && forms[*fields->next] == 'p'; count++) {
        uint8_t prefix = *fields->next++;
        fields->short_operand |= prefix == 0x66;
        fields->unusual |= prefix >= 0x64 && prefix <= 0x67;
    }
    if ((*fields->next & 0xf0) == 0x40)
        fields->rex = *fields->next++;
    int opcode = fields->opcode = *fields->next++;
    if (opcode == 0x0f) {
        opcode = fields->opcode = SECOND_MAP + *fields->next++;
        fields->next += opcode == 0x138 || opcode == 0x13a;          // These lead to two more maps.
    } else if (opcode == 0xc4 || opcode == 0xc5 || opcode == 0x62) { // VEX and EVEX
        int map = opcode == 0xc5 ? 1 : *fields->next & 7;
        fields->next += opcode == 0xc5 ? 1 : opcode == 0xc4 ? 2 : 3;
        fields->opcode = VECTOR_OPCODE;
        opcode = SECOND_MAP + *fields->next++;
        return map == 1 ? forms[opcode] : map == 3 ? 'B' : 'm';
    }
    return forms[opcode];
}

static void take_operands(struct fields *fields)
{
    uint8_t modrm = *fields->next++;
    int mode = modrm >> 6;
    int low = modrm & 7;
    int extension = fields->rex & REX_B ? 8 : 0;
    fields->reg = (modrm >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
    if (mode == 3) {
        fields->rm = low | extension;
        return;
    }
    fields->from_next = mode == 0 && low == RBP;
    bool indexed = false;
    if (low == RSP) {
        uint8_t sib = *fields->next++;
        indexed = (sib >> 3 & 7) != RSP || (fields->rex & REX_X);
        low = sib & 7;
    }
    bool lacks_base = mode == 0 && low == RBP;
    if (!indexed && !lacks_base)
        fields->base = low | extension;
    fields->displacement = take_signed(fields, mode == 1 ? 1 : mode == 2 || lacks_base ? 4 : 0);
}

static size_t immediate_bytes(const struct fields *fields, char form)
{
    size_t operand = fields->short_operand && !(fields->rex & REX_W) ? 2 : 4;
    bool is_test = (fields->reg & 7) < 2;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'a':
        return 8;
    case 'z':
    case 'Z':
        return operand;
    case 'v':
        return fields->rex & REX_W ? 8 : operand;
    case 't':
        return is_test ? 1 : 0;
    case 'T':
        return is_test ? operand : 0;
    default:
        return 0;
    }
}

static uint32_t bit_of(int number)
{
    return number == NO_REGISTER ? 0 : BIT(number);
}

// Without a REX prefix, byte registers 4 to 7 are parts of registers 0 to 3.
static uint32_t byte_bit_of(const struct fields *fields, int number)
{
    return bit_of(!fields->rex && number < 8 ? number & 3 : number);
}

static struct tam_instruction computes(uint32_t writes)
{
    return (struct tam_instruction){.writes = writes};
}

static struct tam_instruction constant(long value)
{
    return (struct tam_instruction){.effect = TAM_COPIES, .value = value};
}

static struct tam_instruction in_register(int number)
{
    return (struct tam_instruction){.effect = TAM_COPIES, .source = number, .has_source = true};
}

// The address of the operand that is in memory.
static struct tam_instruction address_of(const struct fields *fields)
{
    if (fields->from_next)
        return constant((long)fields->next + fields->displacement);
    struct tam_instruction operand =
        fields->base == NO_REGISTER ? computes(0) : in_register(fields->base);
    operand.value = fields->displacement;
    return operand;
}

// The operand that may be in either place.
static struct tam_instruction rm_operand(const struct fields *fields)
{
    struct tam_instruction operand =
        fields->rm == NO_REGISTER ? address_of(fields) : in_register(fields->rm);
    operand.in_memory = fields->rm == NO_REGISTER;
    return operand;
}

static struct tam_instruction gives(const struct fields *fields, int target,
                                    struct tam_instruction operand)
{
    if (fields->unusual || target == NO_REGISTER)
        return computes(bit_of(target));
    operand.writes = BIT(target);
    operand.narrow = !(fields->rex & REX_W);
    return operand;
}

static struct tam_instruction goes_to(const struct fields *fields, enum tam_effect effect)
{
    return (struct tam_instruction){.effect = effect,
                                    .writes = effect == TAM_CALLS ? CALLER_SAVED : 0,
                                    .value = (long)fields->next + fields->immediate};
}

// add, or, adc, sbb, and, sub, xor and cmp, each in six forms.
static struct tam_instruction describe_arithmetic(const struct fields *fields)
{
    enum { XOR = 6, COMPARE = 7 };
    int form = fields->opcode & 7;
    if (fields->opcode >> 3 == COMPARE)
        return computes(0);
    if (fields->opcode >> 3 == XOR && (form == 1 || form == 3) && fields->reg == fields->rm)
        return gives(fields, fields->reg, constant(0));
    int target = form < 2 ? fields->rm : form < 4 ? fields->reg : RAX;
    return computes(form % 2 ? bit_of(target) : byte_bit_of(fields, target));
}

static struct tam_instruction describe_with_immediate(const struct fields *fields)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    int operation = fields->reg & 7;
    if (operation == COMPARE)
        return computes(0);
    if (fields->opcode == 0x80)
        return computes(byte_bit_of(fields, fields->rm));
    if (fields->rm == RSP && (operation == ADD || operation == SUBTRACT))
        return (struct tam_instruction){
            .stack_change = (int)(operation == ADD ? fields->immediate : -fields->immediate)};
    return computes(bit_of(fields->rm));
}

// inc, dec, and the indirect call, jump and push.
static struct tam_instruction describe_last_group(const struct fields *fields)
{
    int operation = fields->reg & 7;
    if (operation < 2)
        return computes(bit_of(fields->rm));
    if (operation >= 6)
        return (struct tam_instruction){.stack_change = -8};
    struct tam_instruction instruction = rm_operand(fields);
    if (instruction.effect != TAM_COPIES)
        instruction = constant(0);
    instruction.effect = operation < 4 ? TAM_CALLS : TAM_JUMPS;
    instruction.writes = operation < 4 ? CALLER_SAVED : 0;
    return instruction;
}

static struct tam_instruction describe(const struct fields *fields)
{
    int in_opcode = (fields->opcode & 7) | (fields->rex & REX_B ? 8 : 0);
    struct tam_instruction instruction;
    switch (fields->opcode) {
    case 0x00 ... 0x3d:
        return describe_arithmetic(fields);
    case 0x50 ... 0x57: // push
    case 0x68:
    case 0x6a:
        return (struct tam_instruction){.stack_change = -8};
    case 0x58 ... 0x5f: // pop
        return (struct tam_instruction){.stack_change = 8, .writes = BIT(in_opcode)};
    case 0x63: // movslq
        instruction = gives(fields, fields->reg, rm_operand(fields));
        instruction.narrow = instruction.extends_sign = true;
        return instruction;
    case 0x70 ... 0x7f:
    case 0x180 ... 0x18f:
    case 0xe3:
        return goes_to(fields, TAM_BRANCHES);
    case 0x80 ... 0x83:
        return describe_with_immediate(fields);
    case 0x84 ... 0x85: // test
    case 0xa8 ... 0xa9:
    case 0x110 ... 0x117: // Moves between vector registers and memory.
    case 0x128 ... 0x129:
    case 0x157:
    case 0x160 ... 0x16f:
    case 0x17f:
    case 0x1d6:
    case 0x1ef:
    case 0x11e: // endbr64
        return computes(0);
    case 0x88: // mov of a byte
    case 0xc6:
    case 0x190 ... 0x19f: // set
        return computes(byte_bit_of(fields, fields->rm));
    case 0x89:
        return gives(fields, fields->rm, in_register(fields->reg));
    case 0x8b:
        return gives(fields, fields->reg, rm_operand(fields));
    case 0x8d: // lea
        return gives(fields, fields->reg, address_of(fields));
    case 0x90:
    case 0x11f:
        return fields->opcode == 0x90 && in_opcode == R8
                   ? computes(BIT(RAX) | BIT(R8))
                   : (struct tam_instruction){.effect = TAM_PADS};
    case 0x98: // cltq
        return computes(BIT(RAX));
    case 0xb8 ... 0xbf:
        return gives(fields, in_opcode, constant(fields->immediate));
    case 0xc1: // Shifts
    case 0xd1:
    case 0xd3:
        return computes(bit_of(fields->rm));
    case 0xc7:
        return gives(fields, fields->rm, constant(fields->immediate));
    case 0xc2 ... 0xc3: // ret
    case 0xcc:
    case 0x10b: // ud2
        return (struct tam_instruction){.effect = TAM_JUMPS};
    case 0xe8:
        return goes_to(fields, TAM_CALLS);
    case 0xe9:
    case 0xeb:
        return goes_to(fields, TAM_JUMPS);
    case 0xf6 ... 0xf7: // test, not, neg, and those that multiply or divide
        return computes((fields->reg & 7) < 2 ? 0
                        : (fields->reg & 7) < 4
                            ? bit_of(fields->rm) | byte_bit_of(fields, fields->rm)
                            : BIT(RAX) | BIT(RDX));
    case 0xff:
        return describe_last_group(fields);
    case 0x105: // syscall
        return computes(tam_registers.lost_in_call);
    case 0x69: // imul
    case 0x6b:
    case 0x1af:
    case 0x140 ... 0x14f: // cmov
    case 0x1b6 ... 0x1b7: // movzx
    case 0x1be ... 0x1bf: // movsx
        return computes(BIT(fields->reg));
    default:
        return computes(UINT32_MAX);
    }
}

struct tam_instruction tam_decode(uintptr_t address)
{
    struct fields fields = {
        .next = (const uint8_t *)address, .rm = NO_REGISTER, .base = NO_REGISTER};
    char form = take_opcode(&fields);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        take_operands(&fields);
    fields.immediate = take_signed(&fields, immediate_bytes(&fields, form));
    struct tam_instruction instruction = describe(&fields);
    instruction.bytes = (uint8_t)((uintptr_t)fields.next - address);
    return instruction;
}

uintptr_t tam_register_value(const ucontext_t *context, int number)
{
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15};
    return (uintptr_t)context->uc_mcontext.gregs[places[number]];
}
