"""Results as Markdown tables and as a chart."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from math import ceil
from statistics import geometric_mean, median

from measure import CallTime, Result

LEGEND = (
    "Each cell is a ratio, then Tamis's figure / Boehm's. Speeds above 1 favour Tamis, and so do\n"
    "memory and delays below 1. Ratios are medians over pairs of runs; means are geometric."
)
SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "mean": geometric_mean,
    "median": median,
    "worst": max,
}


@dataclass(frozen=True)
class Column:
    title: str
    measure: str
    as_speed: bool = False

    def ratio(self, tamis_over_boehm: float) -> str:
        if self.as_speed:
            return f"{1 / tamis_over_boehm:.2f}x"
        if tamis_over_boehm < 0.1:
            return f"1/{1 / tamis_over_boehm:.0f}"
        return f"{tamis_over_boehm:.2f}x"

    def cell(self, result: Result) -> str:
        figure = result.figures.get(self.measure)
        if not figure:
            return "-"
        return f"{self.ratio(figure.ratio)} ({amount(figure.tamis)} / {amount(figure.boehm)})"

    def summary(self, results: list[Result], summarize: Callable[[list[float]], float]) -> str:
        ratios = [r.figures[self.measure].ratio for r in results if self.measure in r.figures]
        return f"**{self.ratio(summarize(ratios))}**" if ratios else "-"


SPEED = Column("Speed (wall time, s)", "wall_s", as_speed=True)
CPU = Column("CPU speed (CPU time, s)", "cpu_s", as_speed=True)
MEMORY = Column("Peak memory (MiB)", "peak_mib")
COLLECTION = Column("Longest collection (ms)", "collection_ms")
STALL = Column("Longest stall (ms)", "pause_ms")
SPEED_BESIDE_MARKERS = Column("Speed, Boehm's markers on", "markers_wall_s", as_speed=True)
STALL_BESIDE_MARKERS = Column("Longest stall, markers on", "markers_pause_ms")
LATENCIES = [
    Column("Median (ms)", "p50_ms"),
    Column("99th percentile (ms)", "p99_ms"),
    Column("99.9th percentile (ms)", "p999_ms"),
    Column("Slowest (ms)", "pause_ms"),
]


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def line(name: str, cells: list[str]) -> str:
    return f"| {name:17} | {' | '.join(f'{text:21}' for text in cells)} |"


def heading(columns: list[Column]) -> str:
    return line("Workload", [c.title for c in columns]) + "\n|---|" + "---|" * len(columns)


def row(result: Result, columns: list[Column]) -> str:
    return line(result.name, [column.cell(result) for column in columns])


def summary_rows(results: list[Result], columns: list[Column]) -> list[str]:
    return [
        line(f"**{name}**", [column.summary(results, summarize) for column in columns])
        for name, summarize in SUMMARIES.items()
        if len(results) > 1
    ]


def with_table(page: str, name: str, table: str) -> str | None:
    """The page with `table` between `<!-- bench NAME -->` and `<!-- end -->`, if it has those."""
    place = re.search(rf"<!-- bench {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
    return page[: place.start(1)] + table + "\n" + page[place.end(1) :] if place else None


def calls_table(times: list[CallTime]) -> list[str]:
    """The heading's two lines and then the rows, worst first."""
    return [
        "| Call | Bytes | Threads | Live MiB | Speed (Tamis / Boehm, ns) |",
        "|---|---|---|---|---|",
        *(
            f"| {t.name:41} | {t.size or '':5} | {t.threads} | {t.live_mib:4} "
            f"| {t.speed:.2f}x ({t.tamis_ns:.1f} / {t.boehm_ns:.1f}) |"
            for t in sorted(times, key=lambda t: t.speed)
        ),
    ]


def calls_summary(times: list[CallTime]) -> str:
    mean, slower = geometric_mean(t.speed for t in times), sum(t.speed < 1 for t in times)
    return f"{len(times)} timings: mean speed {mean:.2f}x, {slower} slower than Boehm."


def chart(groups: dict[str, list[Result]]) -> str:
    """Two panels of bars, speed and memory, each with a line where Boehm is."""
    line_height, top, width = 20, 44, 760
    results = [result for group in groups.values() for result in group]
    bottom = top + line_height * (len(results) + len(groups))
    parts = [f'<rect width="{width}" height="{bottom + 28}" fill="white"/>']

    def text(x: float, y: float, words: str, style: str = "") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>')

    rows, y = [], top
    for title, group in groups.items():
        text(8, y + 15, title, 'font-weight="bold"')
        for result in group:
            y += line_height
            text(142, y + 14, result.name, 'text-anchor="end"')
            rows.append(y)
        y += line_height

    speeds = [1 / result.figures[SPEED.measure].ratio for result in results]
    memories = [result.figures[MEMORY.measure].ratio for result in results]
    for title, left, span, colour, values in (
        ("Speed (more is better)", 150, 330, "#2a6fb0", speeds),
        ("Peak memory (less is better)", 545, 165, "#c9822b", memories),
    ):
        unit = span / (ceil(max(*values, 1) * 2) / 2)
        text(left, top - 16, title, 'font-weight="bold"')
        for y, value in zip(rows, values, strict=True):
            size = f'width="{value * unit:.1f}" height="14"'
            parts.append(f'<rect x="{left}" y="{y + 3}" {size} fill="{colour}"/>')
            text(left + max(value, 1) * unit + 5, y + 14, f"{value:.2f}x")
        parts.append(
            f'<path d="M{left + unit:.1f} {top + line_height}V{bottom + 4}" stroke="#222"/>'
        )
        text(left + unit, bottom + 18, "Boehm", 'text-anchor="middle"')

    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="12" fill="#222">'
    )
    title = "<title>Tamis's speed and peak memory as ratios to Boehm's</title>"
    return "\n".join([opening, title, *parts, "</svg>\n"])
