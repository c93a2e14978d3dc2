#!/usr/bin/env python3
"""Usage: host.py LIBRARY

Uses the guest from several threads, while another waits in a call that any signal would end.
"""

import ctypes
import os
import random
import select
import sys
from concurrent.futures import ThreadPoolExecutor

guest = ctypes.CDLL(sys.argv[1])
guest.set_new.restype = ctypes.c_void_p
guest.set_add.argtypes = [ctypes.c_void_p, ctypes.POINTER(ctypes.c_long), ctypes.c_size_t]
guest.set_sum.argtypes = guest.set_free.argtypes = [ctypes.c_void_p]
guest.set_sum.restype = ctypes.c_long


def use_guest(seed: int) -> bool:
    """Say whether the guest's sum of a set agrees with Python's."""
    numbers = random.Random(seed).choices(range(10**9), k=50_000)
    handle = guest.set_new()
    guest.set_add(handle, (ctypes.c_long * len(numbers))(*numbers), len(numbers))
    total: int = guest.set_sum(handle)
    guest.set_free(handle)
    return total == sum(set(numbers))


def count_interruptions(descriptor: int) -> int:
    """Wait for it through libc, since Python would hide EINTR."""
    libc = ctypes.CDLL(None)
    event = ctypes.create_string_buffer(16)
    count = 0
    with select.epoll() as poller:
        poller.register(descriptor, select.EPOLLIN)
        while libc.epoll_wait(poller.fileno(), event, 1, 1_000_000) < 0:
            count += 1
    return count


def main() -> None:
    finished, finish = os.pipe()
    with ThreadPoolExecutor(4) as pool:
        bystander = pool.submit(count_interruptions, finished)
        right = sum(pool.map(use_guest, range(12)))
        os.close(finish)
    print(f"{right} of 12 sums are right")
    print(f"{guest.GC_get_gc_no()} collections")
    print(f"{bystander.result()} interruptions")


if __name__ == "__main__":
    main()
