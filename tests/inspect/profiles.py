"""Reads pprof's format, for the tests."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def read_number(stream: Iterator[int]) -> int | None:
    number = 0
    for index, byte in enumerate(stream):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number
    return None


def decode(message: bytes) -> dict[int, list[Any]]:
    """A protocol buffer's values, by field number."""
    fields: dict[int, list[Any]] = defaultdict(list)
    stream = iter(message)
    while (tag := read_number(stream)) is not None:
        number = read_number(stream)
        assert number is not None and tag % 8 in (0, 2)
        fields[tag // 8].append(bytes(next(stream) for _ in range(number)) if tag % 8 else number)
    return fields


def read_profile(path: Path) -> dict[str, Counter[str]]:
    """For each measure, the totals by the function that pprof would show as allocating."""
    profile = decode(path.read_bytes())
    strings = [text.decode() for text in profile[6]]
    functions = {each[1][0]: strings[each[2][0]] for each in map(decode, profile[5])}
    names = {
        each[1][0]: functions[decode(each[4][0])[1][0]] if each[4] else "?"
        for each in map(decode, profile[4])
    }
    totals: dict[str, Counter[str]] = {
        strings[decode(each)[1][0]]: Counter() for each in profile[1]
    }
    for sample in map(decode, profile[2]):
        site = "?"
        for name in (names[location].split(".")[0] for location in reversed(sample[1])):
            if profile[7] and re.fullmatch(strings[profile[7][0]], name):
                break
            site = name
        for total, value in zip(totals.values(), sample[2], strict=True):
            total[site] += value
    return totals
