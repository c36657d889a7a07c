"""What is compared with what, and the targets. In every row less is better."""
from itertools import product
from typing import Callable, Iterator, NamedTuple, Optional, Sequence

from .programs import Column, Programs, Work

KIB, MIB = 1 << 10, 1 << 20
# Powers of two, and sizes between them that are no limit of ours.
SMALL_SIZES = [8, 16, 40, 64, 100, 200, 600, KIB, 2500, 4 * KIB, 6000, 12000, 16 * KIB, 40000, 64 * KIB]
LARGE_SIZES = [256 * KIB, 700000, MIB, 4 * MIB, 16 * MIB]
SPARSE_SIZES = [8, 100, 2500, 40000, MIB]
FEATURE_SIZES = [8, 3000, 300000]
# Two of 16 KiB, then a small one, one of single words, and a few long runs.
COLUMNS = [Column(64, 256, 128), Column(512, 32, KIB), Column(64, 4, 128), Column(8, 2048, 64),
           Column(256 * KIB, 4, 512 * KIB)]
# No message may take this many times as long as a larger one.
MOST_CLIFF = 1.15

# Gives a figure for each of a row's sizes.
Contestant = Callable[[Programs], list[float]]
# The most that the ratio may be, at a size and in a state.
Target = Callable[[int, str], Optional[float]]


class Row(NamedTuple):
    name: str
    work: str
    sizes: Sequence[int]
    ours: Contestant
    against: str
    theirs: Contestant
    target: Target = lambda size, state: None
    unit: str = "ns"
    by_state: bool = True
    has_no_cliff: bool = False

    @property
    def is_timed(self) -> bool:
        return self.unit != "KiB"


def at_most(ratio: float, **by_size: float) -> Target:
    """A keyword such as at_8 is for that size alone. A ratio of 0 sets no target for the others."""
    return lambda size, state: by_size.get(f"at_{size}", ratio) or None


def works(path: str, measure: str, sizes: Sequence[int]) -> list[Work]:
    return [Work(path, measure, size, 0.015 if len(sizes) > 5 else 0.04) for size in sizes]


def dapple(timed: list[Work], *options: str) -> Contestant:
    return lambda programs: programs.dapple.figures(timed, *options)


def ucx(timed: list[Work], test: str = "") -> tuple[str, Contestant]:
    return f"UCX {test}".strip(), lambda programs: programs.ucx.figures(timed, test)


def libfabric(timed: list[Work]) -> tuple[str, Contestant]:
    return "libfabric", lambda programs: programs.libfabric.figures(timed)


def faster_peer(timed: list[Work]) -> tuple[str, Contestant]:
    return "the faster peer", lambda programs: list(
        map(min, programs.ucx.figures(timed), programs.libfabric.figures(timed)))


def bare(kind: str) -> tuple[str, Contestant]:
    return f"a bare {kind}", lambda programs: [programs.dapple.bare(kind)]


def feature(name: str, sizes: Sequence[int]) -> Contestant:
    return lambda programs: [programs.dapple.feature(name, size) for size in sizes]


def connections(what: str, count: int, path: str) -> Contestant:
    return lambda programs: [programs.dapple.connections(what, count, path)]


def resolve(names: int) -> Contestant:
    return lambda programs: [programs.dapple.resolve(names)]


def layout(way: str, column: Column, path: str) -> Contestant:
    return lambda programs: [programs.dapple.layout(way, column, path)]


def ucx_layout(column: Column, path: str) -> tuple[str, Contestant]:
    return "UCX iov", lambda programs: [programs.ucx.layout(column, path)]


def lanes(threads: int, sizes: Sequence[int], path: str) -> Contestant:
    return lambda programs: [programs.dapple.lanes(threads, size, path) for size in sizes]


def context(kind: str, endpoints: int, burst: int, sizes: Sequence[int]) -> Contestant:
    return lambda programs: [programs.dapple.context(kind, endpoints, burst, size) for size in sizes]


def shared_memory_rows() -> Iterator[Row]:
    def large_target(size: int, state: str) -> float:
        return 0.6 if state == "near" else 1.0

    latency, stream = works("shm", "latency", SMALL_SIZES), works("shm", "bandwidth", SMALL_SIZES)
    yield Row("shm-latency", "send latency", SMALL_SIZES, dapple(latency), *ucx(latency), at_most(1.0, at_8=0.9),
              has_no_cliff=True)
    yield Row("shm-stream", "stream of sends", SMALL_SIZES, dapple(stream), *ucx(stream),
              at_most(0, at_8=0.83, at_200=1.0), has_no_cliff=True)
    latency, stream = works("shm", "latency", LARGE_SIZES), works("shm", "bandwidth", LARGE_SIZES)
    yield Row("shm-large-latency", "send latency", LARGE_SIZES, dapple(latency), *ucx(latency), has_no_cliff=True)
    for operation in "send", "write", "read":
        yield Row(f"shm-large-{operation}", f"stream of {operation}s", LARGE_SIZES,
                  dapple(stream, "--operations", operation), *ucx(stream), large_target, has_no_cliff=True)
    latency = works("shm", "latency", SPARSE_SIZES)
    yield Row("shm-libfabric", "send latency", SPARSE_SIZES, dapple(latency), *libfabric(latency))

    sizes = [8, 40, 200, 3000]
    for name, timed in ("latency", works("shm", "latency", sizes)), ("stream", works("shm", "bandwidth", sizes)):
        yield Row(f"write-{name}", f"{name} of writes, target polling", sizes, dapple(timed, "--operations", "write"),
                  "our send", dapple(timed), at_most(1.1))
    one = works("shm", "latency", [8])
    yield Row("one-core", "send latency on one core", [8], lambda programs: programs.dapple.figures(
        one, "--cpus", "{0},{0}".format(programs.dapple.cpus[0])), *bare("yield"), at_most(2), by_state=False)


def passive_rows() -> Iterator[Row]:
    latency, stream, large = (works("shm", "latency", [8]), works("shm", "bandwidth", [8]),
                              works("shm", "bandwidth", [MIB]))
    write, add = ("--passive", "--operations", "write"), ("--passive", "--operations", "add")
    yield Row("mapped-1m", "stream of writes, mapped (not UCX's)", [MIB], dapple(large, *write, "--mapped"),
              *ucx(large), at_most(0.25))
    yield Row("mapped-write-latency", "write latency, mapped", [8], dapple(latency, *write, "--mapped"),
              *ucx(latency, "ucp_put_lat"), at_most(1.0))
    yield Row("mapped-write-stream", "stream of writes, mapped", [8], dapple(stream, *write, "--mapped"),
              *ucx(stream, "ucp_put_bw"), at_most(1.0))
    yield Row("mapped-add", "stream of atomics, mapped", [8], dapple(stream, *add, "--mapped"),
              *ucx(stream, "ucp_fadd"), at_most(1.0))
    yield Row("passive-write", "write latency, passive target", [8], dapple(latency, *write), *bare("wake"),
              at_most(1.2), by_state=False)
    yield Row("passive-add", "atomic's round trip, passive target", [8], dapple(latency, *add), *bare("wake"),
              at_most(1.2), by_state=False)


def tcp_rows() -> Iterator[Row]:
    latency, stream = works("tcp", "latency", SPARSE_SIZES), works("tcp", "bandwidth", SPARSE_SIZES)
    large = works("tcp", "bandwidth", [MIB])
    for row in (Row("tcp-latency", "TCP, send latency", SPARSE_SIZES, dapple(latency), *ucx(latency),
                    at_most(0, at_8=0.9)),
                Row("tcp-stream", "TCP, stream of sends", SPARSE_SIZES, dapple(stream), *ucx(stream),
                    at_most(0, at_8=0.5)),
                Row("tcp-libfabric", "TCP, send latency", SPARSE_SIZES, dapple(latency), *libfabric(latency)),
                Row("tcp-1m", "TCP, stream of sends", [MIB], dapple(large), *faster_peer(large), at_most(0.8))):
        yield row._replace(by_state=False)


def feature_rows() -> Iterator[Row]:
    """bench/features.c describes each."""
    for name in ("scatter", "immediate", "srq", "window", "wait", "cno", "descriptor", "datagram", "peers", "threads",
                 "register", "bind", "query", "open"):
        sizes = FEATURE_SIZES[:{"datagram": 2, "peers": 2, "threads": 2, "bind": 1, "query": 1, "open": 1}.get(name)]
        base = "one-peer" if name in ("peers", "threads") else "send"
        yield Row(f"feature-{name}", name, sizes, feature(name, sizes), f"our {base}", feature(base, sizes),
                  by_state=False)
    one = works("shm", "latency", [8])
    yield Row("feature-atomic", "atomic's round trip, target polling", [8], dapple(one, "--operations", "add"),
              "our send", dapple(one), by_state=False)
    yield Row("feature-connect", "make and connect", [0], connections("time", 100, "shm"), "on TCP",
              connections("time", 100, "tcp"), unit="us", by_state=False)


def tag_rows() -> Iterator[Row]:
    sizes = [8, 200, 4 * KIB, 4200, 40000]
    for path in "shm", "tcp":
        one, latency, stream = works(path, "latency", [8]), works(path, "latency", sizes), works(path, "bandwidth", sizes)
        large = works(path, "bandwidth", [MIB])
        rows = [Row(f"tag-latency-{path}", "tagged latency", sizes, dapple(latency, "-o", "tag"), *ucx(latency),
                    at_most(1.1)),
                Row(f"tag-stream-{path}", "stream of tagged sends", sizes, dapple(stream, "-o", "tag"), *ucx(stream),
                    at_most(1.11)),
                Row(f"tag-1m-{path}", "stream of tagged sends", [MIB], dapple(large, "-o", "tag"), "our send",
                    dapple(large), at_most(1.1))]
        for way, test in ("unexpected", "tag_lat -U"), ("wildcard", "tag_lat -C"), ("sync", "tag_sync_lat"):
            rows.append(Row(f"tag-{way}-{path}", f"tagged latency, {way}", [8], dapple(one, "-o", f"tag-{way}"),
                            *ucx(one, test), at_most(1.1)))
        yield from (row._replace(by_state=path == "shm") for row in rows)
    for name, work, base, target in (("tag-posted", "beside 10,000 receives", "tag", 1.2),
                                     ("tag-held", "beside 10,000 held messages", "tag", 1.2),
                                     ("tag-peers", "64 senders to one tag queue", "peers", 0)):
        yield Row(name, work, [8], feature(name, [8]), f"our {base}", feature(base, [8]), at_most(target), by_state=False)


def name_rows() -> Iterator[Row]:
    """Among many names, some have lost their first port to another, and wait for the second round of queries."""
    for name, work, count, target in ("name-resolve", "a resolve", 1, 1), ("name-many", "a resolve, among 200", 200, 0):
        yield Row(name, work, [0], resolve(count), "a TCP connection", connections("time", 100, "tcp"),
                  at_most(target), "us", by_state=False)


def layout_rows() -> Iterator[Row]:
    """A row's name ends with the length and the count of its elements. Only folded keys have targets."""
    for path, way, column in product(("shm", "tcp"), ("folded", "unfolded"), COLUMNS):
        for rival, (against, theirs), target in (("ucx", ucx_layout(column, path), 0.83),
                                                 ("hand", ("packing", layout("packed", column, path)), 1.0)):
            yield Row(f"{way}-{rival}-{path}-{column.length}x{column.elements}", f"{path}, stream of columns, {way}",
                      [column.size], layout(way, column, path), against, theirs,
                      at_most(target if way == "folded" else 0), by_state=path == "shm")


def lane_rows() -> Iterator[Row]:
    sizes = [8, 3000, 300000]
    for path in "shm", "tcp":
        yield Row(f"lanes-{path}", f"{path}, two threads on their own lanes", sizes, lanes(2, sizes, path), "one thread",
                  lanes(1, sizes, path), at_most(0.588), by_state=False)


def context_rows() -> Iterator[Row]:
    for name, work, endpoints, burst, sizes in (("stx-stream", "stream of sends, in a context", 1, 1, [8, 3000, 40000]),
                                                ("stx-suppressed", "the same, 1 in 16 signalled", 1, 16, [8]),
                                                ("stx-1000", "1,000 endpoints in one context", 1000, 1, [8, 3000])):
        yield Row(name, work, sizes, context("shared", endpoints, burst, sizes), "ordinary",
                  context("ordinary", endpoints, burst, sizes), at_most(1.25))


def scale_rows() -> Iterator[Row]:
    for path in "shm", "tcp":
        yield Row(f"idle-dequeue-{path}", f"{path}, empty dequeue, 1,000 idle", [0], connections("dequeue", 1000, path),
                  "one idle", connections("dequeue", 1, path), at_most(3), by_state=False)
        yield Row(f"idle-memory-{path}", f"{path}, an idle connection's memory", [0], connections("memory", 50, path),
                  "the limit", lambda programs: [64], at_most(1), "KiB", by_state=False)
        for name, what, unit in ("time", "time", "us"), ("memory", "footprint", "KiB"):
            yield Row(f"scale-{name}-{path}", f"{path}, {name} for each of 10,000", [0], connections(what, 10000, path),
                      "of 1,000", connections(what, 1000, path), at_most(1.5), unit, by_state=False)


ROWS = [*shared_memory_rows(), *passive_rows(), *tcp_rows(), *feature_rows(), *tag_rows(), *name_rows(),
        *layout_rows(), *lane_rows(), *context_rows(), *scale_rows()]
