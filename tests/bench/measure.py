"""Running one program on both collectors in turn."""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
TIMEOUT_S = 600
LEAST_SAMPLE_S = 0.3  # Short workloads get more pairs, until Boehm's runs add up to this.
MEMORY_FLOOR_MIB = 12  # Smaller peaks count as this, so that tiny heaps do not decide the mean.


class Failure(Exception):
    """A program did not build, did not finish, or gave a wrong result."""


@dataclass(frozen=True)
class Setup:
    prefix: Path  # Tamis's Boehm-shaped prefix.
    peer: Path  # A folder that holds only Boehm's libgc.so.1.
    work: Path
    pairs: int


@dataclass(frozen=True)
class Conditions:
    """What differs from the default settings."""

    tamis_settings: dict[str, str] = field(default_factory=dict)
    one_core: bool = False
    boehm_at_its_best: bool = False


@dataclass(frozen=True)
class Run:
    wall_s: float
    cpu_s: float
    peak_mib: float
    pause_ms: float
    output: str


@dataclass(frozen=True)
class Figure:
    tamis: float
    boehm: float
    ratio: float  # Tamis over Boehm, so that less is better; 0 if there is none.


@dataclass(frozen=True)
class Result:
    name: str
    wall: Figure
    cpu: Figure
    memory: Figure
    pause: Figure


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def call(command: list[str], settings: dict[str, str]) -> subprocess.CompletedProcess[str]:
    """Run a command, with none of the user's own settings for either collector."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GC_", "TAMIS_"))}
    done = subprocess.run(
        ["timeout", str(TIMEOUT_S), *command],
        env=env | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        raise Failure(f"status {done.returncode}: {done.stderr[-600:].strip()}")
    return done


def build(name: str, sources: list[Path], setup: Setup) -> list[str]:
    """Both sides run this one binary, which asks for libgc.so.1."""
    program = str(setup.work / name)
    flags = ["-O2", "-g", "-pthread", f"-I{setup.prefix}/include", "-o", program]
    call(["gcc", *flags, *map(str, sources), str(setup.peer / "libgc.so.1")], {})
    return [program]


def prepare(source: Path, setup: Setup) -> list[str]:
    if source.suffix == ".c":
        return build(source.stem, [source, HERE / "probe.c"], setup)
    folder = setup.work / source.stem
    if not (folder / "prepared").exists():
        call([str(source), "prepare", str(folder)], {})
        (folder / "prepared").touch()
    return [str(source), "run", str(folder)]


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: list[str], library: Path, settings: dict[str, str], setup: Setup) -> Run:
    # A child of this process would report this process's own size as its least peak.
    peak = setup.work / "peak"
    began, cpu_before = time.perf_counter(), children_cpu_s()
    done = call(
        ["time", "-f%M", f"-o{peak}", *command], settings | {"LD_LIBRARY_PATH": str(library)}
    )
    wall, cpu = time.perf_counter() - began, children_cpu_s() - cpu_before
    # A workload that times its own requests knows better than the probe.
    pause = re.search(r"pause_ms (\S+)", done.stderr) or re.search(
        r"collection_ms (\S+)", done.stderr
    )
    return Run(
        wall, cpu, int(peak.read_text()) / 1024, float(pause[1]) if pause else 0, done.stdout
    )


def compare(source: Path, conditions: Conditions, setup: Setup, label: str) -> Result:
    show_progress(f"{label}: building")
    command = prepare(source, setup)
    if conditions.one_core:
        command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *command]

    pairs: list[tuple[Run, Run]] = []
    while len(pairs) < setup.pairs or sum(boehm.wall_s for _, boehm in pairs) < LEAST_SAMPLE_S:
        show_progress(f"{label}: pair {len(pairs) + 1} of {max(setup.pairs, len(pairs) + 1)}")
        tamis = run(command, setup.prefix / "lib", conditions.tamis_settings, setup)
        best = {"BENCH_START_MARKERS": "1", "GC_INITIAL_HEAP_SIZE": f"{tamis.peak_mib:.0f}M"}
        boehm = run(command, setup.peer, best if conditions.boehm_at_its_best else {}, setup)
        if tamis.output != boehm.output:
            raise Failure(f"Tamis printed {tamis.output!r} and Boehm {boehm.output!r}")
        pairs.append((tamis, boehm))

    def figure(value: Callable[[Run], float], floor: float = 0) -> Figure:
        values = [(value(tamis), value(boehm)) for tamis, boehm in pairs]
        ratios = [max(t, floor) / max(b, floor) if t and b else 0 for t, b in values]
        return Figure(median(t for t, _ in values), median(b for _, b in values), median(ratios))

    return Result(
        source.stem,
        wall=figure(lambda r: r.wall_s),
        cpu=figure(lambda r: r.cpu_s),
        memory=figure(lambda r: r.peak_mib, MEMORY_FLOOR_MIB),
        pause=figure(lambda r: r.pause_ms),
    )


@dataclass(frozen=True)
class CallTime:
    name: str
    size: int  # 0 if the call takes none.
    threads: int
    live_mib: int
    tamis_ns: float
    boehm_ns: float

    @property
    def speed(self) -> float:
        return self.boehm_ns / self.tamis_ns


def compare_calls(heaps_mib: list[int], threads: list[int], setup: Setup) -> list[CallTime]:
    program = build("calls", sorted(HERE.glob("calls/*.c")), setup)

    def times(mib: int, side: str, library: Path) -> list[list[str]]:
        show_progress(f"calls: {side} with {mib} MiB live")
        done = call([*program, str(mib), *map(str, threads)], {"LD_LIBRARY_PATH": str(library)})
        return [line.split() for line in done.stdout.splitlines()]

    return [
        CallTime(name, int(size), int(count), mib, float(tamis_ns), float(boehm[-1]))
        for mib in heaps_mib
        for (name, size, count, tamis_ns), boehm in zip(
            times(mib, "Tamis", setup.prefix / "lib"), times(mib, "Boehm", setup.peer), strict=True
        )
    ]
