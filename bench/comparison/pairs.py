"""The method. A virtual machine's speed changes from second to second, so only neighbouring runs are compared.

A cache line is "near" while the two processors share a cache, and "far" while they do not. The host decides that, so
each row is timed whenever the machine is in a state for which the row still needs pairs.
"""
import time
from typing import Callable, NamedTuple

from .programs import Failure, Programs
from .rows import Row

STATES = "near", "far"
LEAST_FAR_NS = 150
MOST_MOVEMENT = 1.3
TRIES_FOR_EACH_PAIR = 4


class Pair(NamedTuple):
    ours: list[float]
    theirs: list[float]
    line: float


class Result(NamedTuple):
    """The pairs are by state. A row that the state does not affect has them all under ""."""
    pairs: dict[str, list[Pair]]
    failure: list[str]


def time_pair(row: Row, programs: Programs, ours_first: bool) -> tuple[list[float], list[float]]:
    if ours_first:
        return row.ours(programs), row.theirs(programs)
    theirs = row.theirs(programs)
    return row.ours(programs), theirs


def collect(rows: list[Row], programs: Programs, wanted: int, patience: float,
            report: Callable[[str], None]) -> dict[str, Result]:
    """Ends when every row has its pairs, or the machine has not been in a state that is needed for that long."""
    results = {row.name: Result({}, []) for row in rows}
    tries: dict[tuple[str, str], int] = {}
    last_work = time.monotonic()

    def needs(row: Row, state: str) -> bool:
        key, most = state if row.by_state else "", wanted if row.is_timed else 1
        return (not results[row.name].failure and len(results[row.name].pairs.get(key, [])) < most and
                tries.get((row.name, key), 0) < most * TRIES_FOR_EACH_PAIR)

    after = programs.dapple.bare("line")
    while any(needs(row, state) for row in rows for state in STATES) and time.monotonic() < last_work + patience:
        before, state = after, STATES[after >= LEAST_FAR_NS]
        # The rows that can wait for no particular state come last.
        row = min((row for row in rows if needs(row, state)), key=lambda row: not row.by_state, default=None)
        if not row:
            time.sleep(0.1)
            after = programs.dapple.bare("line")
            continue
        key = state if row.by_state else ""
        tries[row.name, key] = tries.get((row.name, key), 0) + 1
        report(f"{row.name} {key}")
        try:
            ours, theirs = time_pair(row, programs, tries[row.name, key] % 2 == 1)
        except Failure as failure:
            results[row.name].failure.append(str(failure))
            continue
        after, last_work = programs.dapple.bare("line"), time.monotonic()
        if not row.is_timed or max(before, after) <= MOST_MOVEMENT * min(before, after):
            results[row.name].pairs.setdefault(key, []).append(Pair(ours, theirs, (before + after) / 2))
    return results
