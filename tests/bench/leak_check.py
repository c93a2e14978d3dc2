"""The section `leaks`: what tamis-run --leaks and LeakSanitizer add to real programs' time."""

from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

import allocators
from measure import Failure, Run, Setup, call, run, show_progress

LEGEND = "Processor time and peak memory, as ratios to the program alone."
HEADING = (
    "| Program | Alone | `--leaks` | LeakSanitizer | Memory, `--leaks` | Memory, LeakSanitizer |\n"
    "|---|--:|--:|--:|--:|--:|"
)


def workloads() -> list[Path]:
    return allocators.workloads("programs")


def ratio(runs: list[Run], plain: list[Run], measure: str) -> float:
    return median(
        a.measures[measure] / b.measures[measure] for a, b in zip(runs, plain, strict=True)
    )


def compare(source: Path, setup: Setup) -> tuple[float, list[float]]:
    """Returns the seconds that it takes alone, and the ratios in the order of the columns."""
    sanitizer = call(["gcc", "-print-file-name=liblsan.so"], {}).stdout.strip()
    if not Path(sanitizer).is_absolute():
        raise Failure("liblsan.so is not installed")
    checkers: list[list[str]] = [
        [],
        [f"LD_PRELOAD={setup.prefix}/lib/libtamis-malloc.so.0", "TAMIS_LEAKS=1"],
        # It starts at the first malloc, and crashes Perl unless the C++ runtime makes one early.
        [f"LD_PRELOAD={sanitizer}:libstdc++.so.6", "LSAN_OPTIONS=exitcode=0"],
    ]
    command = allocators.prepare(source, setup)
    sides: list[list[Run]] = [[] for _ in checkers]
    for number in range(setup.pairs):
        show_progress(f"{source.stem}: round {number + 1} of {setup.pairs}")
        for settings, runs in zip(checkers, sides, strict=True):
            runs.append(run(["env", *settings, *command], setup.work, {}, setup))
            if runs[-1].output != sides[0][0].output:
                raise Failure(f"the output with {settings} is not the same as without")
    plain, *checked = sides
    ratios = [ratio(runs, plain, measure) for measure in ("cpu_s", "peak_mib") for runs in checked]
    return median(each.measures["cpu_s"] for each in plain), ratios


def row(name: str, alone: str, ratios: list[float]) -> str:
    return f"| {name} | {alone} | " + " | ".join(f"{each:.2f}x" for each in ratios) + " |"


def measure_table(only: list[str] | None, setup: Setup, say: Callable[[str], None]) -> str:
    """Says each line as it comes, and returns them all."""
    sources = [source for source in workloads() if not only or source.stem in only]
    if not sources:
        return ""
    lines = [HEADING]
    say(f"\n## Finding leaks\n\n{LEGEND}\n\n{HEADING}")
    results = []
    for source in sources:
        seconds, ratios = compare(source, setup)
        results.append(ratios)
        lines.append(row(source.stem, f"{seconds:.2f} s", ratios))
        say(lines[-1])
    means = [geometric_mean(column) for column in zip(*results, strict=True)]
    lines.append(row("**Geometric mean**", "", means))
    say(lines[-1])
    return "\n".join(lines)
