"""Results as Markdown tables and as a chart."""

from html import escape
from math import ceil
from statistics import geometric_mean

from measure import MEMORY_FLOOR_MIB, CallTime, Figure, Result

HEADING = (
    "| Workload | Speed (wall time, s) | CPU speed (CPU time, s) "
    "| Peak memory (MiB) | Longest pause (ms) |\n|---|---|---|---|---|"
)
LEGEND = (
    "Each cell is a ratio, then Tamis's figure / Boehm's. Speeds above 1 favour Tamis, and so do\n"
    "memory and pauses below 1. Ratios are medians over pairs of runs; means are geometric.\n"
    f"In a ratio, a peak below {MEMORY_FLOOR_MIB} MiB counts as {MEMORY_FLOOR_MIB}."
)


def cell(figure: Figure, digits: int, as_speed: bool = False) -> str:
    if not figure.ratio:
        return "-"
    ratio = 1 / figure.ratio if as_speed else figure.ratio
    return f"{ratio:.2f}x ({figure.tamis:.{digits}f} / {figure.boehm:.{digits}f})"


def title_row(title: str) -> str:
    return f"| **{title}** | | | | |"


def row(result: Result) -> str:
    cells = [cell(result.wall, 3, True), cell(result.cpu, 3, True)]
    cells += [cell(result.memory, 0), cell(result.pause, 1)]
    return f"| {result.name:17} | {' | '.join(f'{text:21}' for text in cells)} |"


def mean_row(results: list[Result]) -> str:
    def summary(figures: list[Figure], as_speed: bool = False) -> str:
        ratios = [figure.ratio for figure in figures if figure.ratio]
        if not ratios:
            return "-"
        power = -1 if as_speed else 1
        return f"**{geometric_mean(ratios) ** power:.2f}x** (worst {max(ratios) ** power:.2f})"

    cells = [summary([r.wall for r in results], True), summary([r.cpu for r in results], True)]
    cells += [summary([r.memory for r in results]), summary([r.pause for r in results])]
    return f"| {'mean':17} | {' | '.join(cells)} |"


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

    for title, left, span, colour, values in (
        ("Speed (more is better)", 150, 330, "#2a6fb0", [1 / r.wall.ratio for r in results]),
        ("Peak memory (less is better)", 545, 165, "#c9822b", [r.memory.ratio for r in results]),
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
