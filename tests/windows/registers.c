// Registers are roots: all those of a running thread, and those that a parked fiber or the
// collecting thread has to preserve.
#include "places.h"

enum { ROUNDS = 5, GENERAL = 12, PRESERVED = 7, XMM = 16, FIRST_PRESERVED_XMM = 6 };

// The scenes move these into registers, clear them, and store them back at the end.
slot values[GENERAL + 4 * XMM];
volatile int stage;
void (*pause_scene)(void);

void spin_with_sse(void);
void spin_with_avx(void);
void call_with_preserved(void);

__asm__(".text\n"
        ".macro each_general action, list:vararg\n"
        "    .set at, 0\n"
        "    .irp register, \\list\n"
        "    \\action values + at(%rip), %\\register\n"
        "    .set at, at + 8\n"
        "    .endr\n"
        ".endm\n"
        ".macro each_vector move, name, bytes, stores, list:vararg\n"
        "    .irp number, \\list\n"
        "    .if \\stores\n"
        "    \\move %\\name\\number, values + at(%rip)\n"
        "    .else\n"
        "    \\move values + at(%rip), %\\name\\number\n"
        "    .set word, 0\n"
        "    .rept \\bytes / 8\n"
        "    movq $0, values + at + word(%rip)\n"
        "    .set word, word + 8\n"
        "    .endr\n"
        "    .endif\n"
        "    .set at, at + \\bytes\n"
        "    .endr\n"
        ".endm\n"
        ".macro take from, register\n"
        "    xor \\register, \\register\n"
        "    xchg \\from, \\register\n"
        ".endm\n"
        ".macro spin\n"
        "    movl $1, stage(%rip)\n"
        "1:  pause\n"
        "    cmpl $2, stage(%rip)\n"
        "    jne 1b\n"
        ".endm\n"
        ".macro callout\n"
        "    call *pause_scene(%rip)\n"
        ".endm\n"
        ".macro scene name, wait, general, move, vector, bytes, numbers\n"
        ".globl \\name\n"
        "\\name:\n"
        "    .irp register, rbx, rsi, rdi, r12, r13, r14, r15\n"
        "    push %\\register\n"
        "    .endr\n"
        "    sub $192, %rsp\n"
        "    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movups %xmm\\number, (\\number - 4) * 16(%rsp)\n"
        "    .endr\n"
        "    each_general take, \\general\n"
        "    each_vector \\move, \\vector, \\bytes, 0, \\numbers\n"
        "    \\wait\n"
        "    each_general xchg, \\general\n"
        "    each_vector \\move, \\vector, \\bytes, 1, \\numbers\n"
        "    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movups (\\number - 4) * 16(%rsp), %xmm\\number\n"
        "    .endr\n"
        "    add $192, %rsp\n"
        "    .irp register, r15, r14, r13, r12, rdi, rsi, rbx\n"
        "    pop %\\register\n"
        "    .endr\n"
        "    ret\n"
        ".endm\n"
        "scene spin_with_sse, spin, \"rax,rbx,rcx,rdx,rsi,rdi,r8,r9,r10,r11,r12,r13\", "
        "movups, xmm, 16, \"0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\"\n"
        "scene spin_with_avx, spin, \"rax,rbx,rcx,rdx,rsi,rdi,r8,r9,r10,r11,r14,r15\", "
        "vmovups, ymm, 32, \"0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\"\n"
        "scene call_with_preserved, callout, \"rbx,rsi,rdi,r12,r13,r14,r15\", "
        "movups, xmm, 16, \"6,7,8,9,10,11,12,13,14,15\"\n");

static DWORD WINAPI run_scene(void *scene)
{
    ((void (*)(void))scene)();
    return 0;
}

static void check_and_drop(struct batch *b)
{
    check_held(b, values);
    drop(values, b->count);
}

// A few registers cannot show by themselves that nine tenths of the garbage goes.
static void check_rounds_reclaimed(struct batch *rounds[ROUNDS])
{
    collect();
    size_t dead = 0;
    for (size_t i = 0; i < ROUNDS; i++)
        dead += batch_dead(rounds[i]);
    CHECK(dead >= (ROUNDS - 2) * rounds[0]->count, "%s: only %zu died", rounds[0]->where, dead);
}

static void check_running(const char *where, void (*scene)(void), size_t count)
{
    struct batch *rounds[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) {
        rounds[i] = hold(where, values, count);
        stage = 0;
        HANDLE thread = CreateThread(NULL, 0, run_scene, (void *)scene, 0, NULL);
        while (stage != 1)
            Sleep(1);
        collect();
        stage = 2;
        finish(thread);
        check_and_drop(rounds[i]);
    }
    check_rounds_reclaimed(rounds);
}

static void *main_fiber;

static void leave_fiber(void)
{
    SwitchToFiber(main_fiber);
}

static void WINAPI run_fiber(void *unused)
{
    (void)unused;
    call_with_preserved();
    leave_fiber();
}

static void park_fiber_and_collect(void)
{
    void *fiber = CreateFiber(0, run_fiber, NULL);
    pause_scene = leave_fiber;
    SwitchToFiber(fiber);
    collect();
    SwitchToFiber(fiber);
    DeleteFiber(fiber);
}

static void collect_from_scene(void)
{
    pause_scene = GC_gcollect;
    call_with_preserved();
}

static void check_preserved(const char *where, void (*play)(void))
{
    struct batch *rounds[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) {
        rounds[i] = hold(where, values, PRESERVED + 2 * (XMM - FIRST_PRESERVED_XMM));
        play();
        check_and_drop(rounds[i]);
    }
    check_rounds_reclaimed(rounds);
}

int main(void)
{
    check_running("a thread's registers", spin_with_sse, GENERAL + 2 * XMM);
    if (__builtin_cpu_supports("avx"))
        check_running("a thread's AVX registers", spin_with_avx, GENERAL + 4 * XMM);
    check_preserved("the collecting thread's registers", collect_from_scene);
    main_fiber = ConvertThreadToFiber(NULL);
    check_preserved("a parked fiber's registers", park_fiber_and_collect);
}
