"""Running one program on both collectors in turn."""

import os
import re
import resource
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
TIMEOUT_S = 600
LEAST_SAMPLE_S = 0.3  # Short workloads get more pairs, until Boehm's runs add up to this.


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
    also_with_markers: bool = False  # Each pair gets a third run, of Boehm with its markers.
    time_collections: bool = False


@dataclass(frozen=True)
class Run:
    # wall_s, cpu_s and peak_mib, and each line `NAME_ms VALUE` that the program put on stderr.
    measures: dict[str, float]
    output: str


@dataclass(frozen=True)
class Figure:
    tamis: float
    boehm: float
    ratio: float  # Tamis over Boehm, so that less is better.


@dataclass(frozen=True)
class Result:
    name: str
    figures: dict[str, Figure]  # By measure; those beside Boehm's markers start with `markers_`.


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


def starting_markers(setup: Setup) -> dict[str, str]:
    library = setup.work / "start_markers.so"
    source = HERE / "start_markers.c"
    call(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", str(source), "-o", str(library)], {})
    return {"LD_PRELOAD": str(library)}


def prepare(source: Path, setup: Setup) -> list[str]:
    if source.suffix == ".c":
        return build(source.stem, [source, HERE / "probe.c"], setup)
    folder = setup.work / source.stem
    if not (folder / "prepared").exists():
        collector = {
            "BENCH_INCLUDE": str(setup.prefix / "include"),
            "BENCH_LIBRARY": str(setup.peer / "libgc.so.1"),
        }
        call([str(source), "prepare", str(folder)], collector)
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
    measures = {"wall_s": wall, "cpu_s": cpu, "peak_mib": int(peak.read_text()) / 1024}
    for name, value in re.findall(r"^(\w+_ms) ([\d.]+)$", done.stderr, re.MULTILINE):
        measures[name] = float(value)
    return Run(measures, done.stdout)


def figures(ours: list[Run], theirs: list[Run], prefix: str = "") -> dict[str, Figure]:
    """Medians of each measure that every run has."""
    result = {}
    for name in ours[0].measures:
        tamis, boehm = ([run.measures.get(name, 0) for run in side] for side in (ours, theirs))
        if all(tamis + boehm):
            ratio = median(t / b for t, b in zip(tamis, boehm, strict=True))
            result[prefix + name] = Figure(median(tamis), median(boehm), ratio)
    return result


def compare(source: Path, conditions: Conditions, setup: Setup, label: str) -> Result:
    show_progress(f"{label}: building")
    command = prepare(source, setup)
    if conditions.one_core:
        command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *command]
    if conditions.time_collections:
        command = ["env", "BENCH_TIME_COLLECTIONS=1", *command]

    tamis: list[Run] = []
    boehm: list[Run] = []
    with_markers: list[Run] = []
    while len(tamis) < setup.pairs or sum(r.measures["wall_s"] for r in boehm) < LEAST_SAMPLE_S:
        show_progress(f"{label}: pair {len(tamis) + 1} of {max(setup.pairs, len(tamis) + 1)}")
        ours = run(command, setup.prefix / "lib", conditions.tamis_settings, setup)
        tamis.append(ours)
        boehm.append(run(command, setup.peer, {}, setup))
        if conditions.also_with_markers:
            with_markers.append(run(command, setup.peer, starting_markers(setup), setup))
        for theirs in boehm + with_markers:
            if ours.output != theirs.output:
                raise Failure(f"Tamis printed {ours.output!r} and Boehm {theirs.output!r}")

    beside_markers = figures(tamis, with_markers, "markers_") if with_markers else {}
    return Result(source.stem, figures(tamis, boehm) | beside_markers)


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
