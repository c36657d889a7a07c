"""Draws latency and bandwidth by size, on both paths, as SVG."""
from math import ceil, floor, log10

SIZES = [8, 64, 512, 4 << 10, 32 << 10, 256 << 10, 1 << 20]
PATHS = {"shm": "Shared memory", "tcp": "TCP loopback"}
# A title, and the figure that is 1 on the axis.
MEASURES = {"latency": ("latency in µs (lower is better)", 1e3), "bandwidth": ("GB/s (higher is better)", 1e9)}
# Told apart without colour too.
STYLES = [("#0072b2", "none", 2.5), ("#d55e00", "7 3", 1.5), ("#009e73", "2 3", 1.5)]

WIDTH, HEIGHT = 880, 640
PLOT_WIDTH, PLOT_HEIGHT = 350, 205
LEFT, TOP, ACROSS, DOWN = 65, 80, 435, 275


def text(x, y, words, attributes=""):
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{words}</text>'


def line(points, colour="#ddd", dashes="none", width=1):
    listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return (f'<polyline points="{listed}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}" '
            f'stroke-width="{width}"/>')


def size_name(size):
    return f"{size >> 20} MiB" if size >= 1 << 20 else f"{size >> 10} KiB" if size >= 1 << 10 else f"{size} B"


def panel(left, top, title, curves):
    """Both axes are logarithmic."""
    lowest, highest = floor(log10(min(map(min, curves)))), ceil(log10(max(map(max, curves))))

    def x_of(size):
        return left + PLOT_WIDTH * log10(size / SIZES[0]) / log10(SIZES[-1] / SIZES[0])

    def y_of(value):
        return top + PLOT_HEIGHT * (highest - log10(value)) / (highest - lowest)

    yield text(left, top - 14, title, 'font-weight="bold"')
    for value in (10 ** power for power in range(lowest, highest + 1)):
        yield line([(left, y_of(value)), (left + PLOT_WIDTH, y_of(value))])
        yield text(left - 8, y_of(value) + 4, f"{value:g}", 'text-anchor="end"')
    for size in SIZES:
        yield line([(x_of(size), top), (x_of(size), top + PLOT_HEIGHT)])
        yield text(x_of(size), top + PLOT_HEIGHT + 18, size_name(size), 'text-anchor="middle" font-size="10"')
    for curve, style in reversed(list(zip(curves, STYLES))):
        points = [(x_of(size), y_of(value)) for size, value in zip(SIZES, curve)]
        yield line(points, *style)
        yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="{style[0]}"/>' for x, y in points)


def draw(names, figures, caption):
    """figures[path, measure] has a curve for each name, with a figure for each size."""
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
             f'height="{HEIGHT}" font-family="sans-serif" font-size="12" fill="#222">',
             "<title>Latency and bandwidth of sends by message size</title>",
             f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for index, (name, style) in enumerate(zip(names, STYLES)):
        left = LEFT + 190 * index
        parts += [line([(left, 25), (left + 36, 25)], *style), text(left + 44, 30, name, 'font-size="14"')]
    for row, (path, path_title) in enumerate(PATHS.items()):
        for column, (measure, (title, unit)) in enumerate(MEASURES.items()):
            curves = [[figure / unit for figure in curve] for curve in figures[path, measure]]
            parts += panel(LEFT + ACROSS * column, TOP + DOWN * row, f"{path_title}: {title}", curves)
    for index, words in enumerate(caption):
        parts.append(text(LEFT, HEIGHT - 32 + 16 * index, words, 'font-size="11" fill="#555"'))
    return "\n".join([*parts, "</svg>", ""])
