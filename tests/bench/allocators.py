"""The section `malloc`: the same programs on glibc's malloc, libtamis-malloc and mimalloc."""

import re
from collections.abc import Callable
from pathlib import Path

import report
from measure import HERE, Failure, Result, Run, Setup, call, figures, run, show_progress
from report import CPU, MEMORY, SPEED, Column

LEGEND = "Each cell is a ratio to glibc's malloc, then the figure / glibc's."
COLUMNS = [
    SPEED,
    CPU,
    MEMORY,
    Column("mimalloc's speed", "mimalloc_wall_s", as_speed=True),
    Column("mimalloc's memory", "mimalloc_peak_mib"),
]
# A table's name in the page that --update rewrites, then its title and its folder.
TABLES = {
    "malloc-programs": ("malloc in real programs", "programs"),
    "malloc-patterns": ("malloc's patterns of use", "patterns"),
}
# What runs a workload, by its suffix. A C file is built and run instead.
COMMANDS = {
    ".cpp": ["g++", "-O2", "-S", "-o", "-"],
    ".jq": ["jq", "-cnf"],
    ".lua": ["lua5.4"],
    ".pl": ["perl"],
    ".py": ["/usr/bin/python3"],
    ".sql": ["sqlite3", "-batch", ":memory:", "-init"],
}


def workloads(folder: str) -> list[Path]:
    paths = (HERE / "malloc" / folder).iterdir()
    return sorted(path for path in paths if path.suffix in (".c", *COMMANDS))


def names() -> set[str]:
    return {path.stem for _, folder in TABLES.values() for path in workloads(folder)}


def prepare(source: Path, setup: Setup) -> list[str]:
    if source.suffix != ".c":
        settings = re.findall(r"^# env: (\S+)$", source.read_text(), re.MULTILINE)
        return [*settings, *COMMANDS[source.suffix], str(source)]
    program = str(setup.work / source.stem)
    call(["gcc", "-O2", "-g", "-pthread", "-o", program, str(source)], {})
    return [program]


def compare(source: Path, setup: Setup) -> Result:
    command = prepare(source, setup)
    mimalloc = call(["gcc", "-print-file-name=libmimalloc.so.2"], {}).stdout.strip()
    if not Path(mimalloc).is_absolute():
        raise Failure("libmimalloc.so.2 is not installed")
    preloads = ["", str(setup.prefix / "lib/libtamis-malloc.so.0"), mimalloc]
    sides: list[list[Run]] = [[] for _ in preloads]
    for number in range(setup.pairs):
        show_progress(f"{source.stem}: round {number + 1} of {setup.pairs}")
        for preload, runs in zip(preloads, sides, strict=True):
            runs.append(run(["env", f"LD_PRELOAD={preload}", *command], setup.work, {}, setup))
            if runs[-1].output != sides[0][0].output:
                raise Failure(f"the output with {preload} is not the same as glibc's")
    glibc, tamis, peer = sides
    return Result(source.stem, figures(tamis, glibc) | figures(peer, glibc, "mimalloc_"))


def measure_table(
    name: str, only: list[str] | None, setup: Setup, say: Callable[[str], None]
) -> str:
    """Says each line as it comes, and returns them all."""
    title, folder = TABLES[name]
    sources = [source for source in workloads(folder) if not only or source.stem in only]
    if not sources:
        return ""
    results: list[Result] = []
    lines = [report.heading(COLUMNS)]
    say(f"\n## {title}\n\n{LEGEND}\n\n{lines[0]}")
    for source in sources:
        results.append(compare(source, setup))
        lines.append(report.row(results[-1], COLUMNS))
        say(lines[-1])
    ending = report.summary_rows(results, COLUMNS)
    say("\n".join(ending))
    return "\n".join(lines + ending)
