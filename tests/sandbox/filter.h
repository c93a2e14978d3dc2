// A seccomp filter on every thread of this process.
#pragma once

#include "tests/support/system.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Takes this action on these calls, and on any from `lowest_unknown` up.
OUTLINE void install_filter(const int *calls, size_t count, unsigned lowest_unknown,
                            unsigned action)
{
    struct sock_filter *program = calloc(2 * count + 4, sizeof *program);
    unsigned short length = 0;
    program[length++] =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i <= count; i++) {
        program[length++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | (i < count ? BPF_JEQ : BPF_JGE) | BPF_K,
                                         i < count ? (unsigned)calls[i] : lowest_unknown, 0, 1);
        program[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
    }
    program[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                      &(struct sock_fprog){length, program}) == 0,
          "seccomp: %s", strerror(errno));
    free(program);
}
