"""The method. A virtual machine's speed changes from minute to minute, so only neighbouring runs are compared."""
from typing import NamedTuple

MOST_MOVEMENT = 1.2
TRIES_FOR_EACH_PAIR = 3


class Pair(NamedTuple):
    figures: list
    line: float


def steady_pairs(wanted, contestants, time_line):
    """The pairs during which a bare cache line kept its speed, which may be too few, and how many were dropped."""
    kept, dropped = [], 0
    after = time_line()
    while len(kept) < wanted and len(kept) + dropped < wanted * TRIES_FOR_EACH_PAIR:
        step = -1 if (len(kept) + dropped) % 2 else 1  # They take turns to go first.
        before = after
        figures = [run() for run in contestants[::step]][::step]
        after = time_line()
        if max(before, after) <= MOST_MOVEMENT * min(before, after):
            kept.append(Pair(figures, (before + after) / 2))
        else:
            dropped += 1
    return kept, dropped
