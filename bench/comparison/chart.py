"""Draws latency and bandwidth by size, on both paths, as SVG."""
from math import ceil, floor, log10
from typing import Iterator, Optional, Sequence

# The rows that give each path's latency, its stream, and libfabric's latency.
SHM_ROWS = ("shm-latency", "shm-large-latency"), ("shm-stream", "shm-large-send"), ("shm-libfabric",)
TCP_ROWS = ("tcp-latency",), ("tcp-stream",), ("tcp-libfabric",)
ROWS = [name for group in SHM_ROWS + TCP_ROWS for name in group]
PATHS = [("Shared memory, near cores", "near", SHM_ROWS), ("Shared memory, far cores", "far", SHM_ROWS),
         ("TCP loopback", "", TCP_ROWS)]
TICKS = [8, 64, 512, 4 << 10, 32 << 10, 256 << 10, 2 << 20, 16 << 20]
# Told apart without colour too.
STYLES = [("#0072b2", "none", 2.5), ("#d55e00", "7 3", 1.5), ("#009e73", "2 3", 1.5)]

WIDTH = 880
PLOT_WIDTH, PLOT_HEIGHT = 350, 205
LEFT, TOP, ACROSS, DOWN = 65, 80, 435, 275

# Sizes, and a value at each.
Curve = list[tuple[int, float]]
# By row and state: its sizes, our nanoseconds and theirs.
Figures = dict[tuple[str, str], tuple[Sequence[int], list[float], list[float]]]


def text(x, y, words, attributes=""):
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{words}</text>'


def line(points, colour="#ddd", dashes="none", width=1):
    listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return (f'<polyline points="{listed}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}" '
            f'stroke-width="{width}"/>')


def size_name(size: int) -> str:
    for shift, unit in (20, "MiB"), (10, "KiB"):
        if size % (1 << shift) == 0:
            return f"{size >> shift} {unit}"
    return f"{size:,} B"


def panel(left: int, top: int, title: str, curves: list[Curve]) -> Iterator[str]:
    """Both axes are logarithmic."""
    values = [value for curve in curves for _, value in curve]
    lowest, highest = floor(log10(min(values))), ceil(log10(max(values)))

    def x_of(size: int) -> float:
        return left + PLOT_WIDTH * log10(size / TICKS[0]) / log10(TICKS[-1] / TICKS[0])

    def y_of(value: float) -> float:
        return top + PLOT_HEIGHT * (highest - log10(value)) / (highest - lowest)

    yield text(left, top - 14, title, 'font-weight="bold"')
    for value in (10 ** power for power in range(lowest, highest + 1)):
        yield line([(left, y_of(value)), (left + PLOT_WIDTH, y_of(value))])
        yield text(left - 8, y_of(value) + 4, f"{value:,g}", 'text-anchor="end"')
    for size in TICKS:
        yield line([(x_of(size), top), (x_of(size), top + PLOT_HEIGHT)])
        yield text(x_of(size), top + PLOT_HEIGHT + 18, size_name(size), 'text-anchor="middle" font-size="10"')
    for curve, style in reversed(list(zip(curves, STYLES))):
        points = [(x_of(size), y_of(value)) for size, value in curve]
        yield line(points, *style)
        yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="{style[0]}"/>' for x, y in points)


def path_panels(top: int, title: str, groups: list[list[tuple]]) -> Iterator[str]:
    latency, stream, libfabric = ([point for figures in group for point in zip(*figures)] for group in groups)
    yield from panel(LEFT, top, f"{title}: latency in µs (lower is better)",
                     [[(point[0], point[who] / 1e3) for point in points]
                      for points, who in ((latency, 1), (latency, 2), (libfabric, 2))])
    yield from panel(LEFT + ACROSS, top, "A stream in GB/s (higher is better)",
                     [[(point[0], point[0] / point[who]) for point in stream] for who in (1, 2)])


def draw(names: list[str], figures: Figures, processor: str) -> Optional[str]:
    """A state that the machine was never in is left out. None if a whole path has no figures."""
    paths = [(title, [[figures[name, state] for name in group] for group in rows]) for title, state, rows in PATHS
             if all((name, state) in figures for group in rows for name in group)]
    if len(paths) < 2 or paths[-1][0] != PATHS[-1][0]:
        return None
    height = TOP + DOWN * len(paths) + 10
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
             f'height="{height}" font-family="sans-serif" font-size="12" fill="#222">',
             "<title>Latency and bandwidth of sends by message size</title>",
             f'<rect width="{WIDTH}" height="{height}" fill="white"/>']
    for index, (name, style) in enumerate(zip(names, STYLES)):
        left = LEFT + 190 * index
        parts += [line([(left, 25), (left + 36, 25)], *style), text(left + 44, 30, name, 'font-size="14"')]
    for index, (title, groups) in enumerate(paths):
        parts += path_panels(TOP + DOWN * index, title, groups)
    caption = [f"Signalled sends between two pinned processes on {processor}. Latency is half a round trip.",
               "Near cores share a cache, and far ones do not. libfabric's benchmark has no stream."]
    for index, words in enumerate(caption):
        parts.append(text(LEFT, height - 32 + 16 * index, words, 'font-size="11" fill="#555"'))
    return "\n".join([*parts, "</svg>", ""])
