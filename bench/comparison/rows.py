"""What is compared with what, and the targets."""
from typing import Callable, NamedTuple, Optional

from .programs import Work

KIB, MIB = 1 << 10, 1 << 20


class Row(NamedTuple):
    """Each of the two functions is given the programs, and returns a figure in the unit."""
    name: str
    work: str
    unit: str
    ours: Callable
    against: str
    theirs: Callable
    at_most: Optional[float] = None
    at_least: Optional[float] = None


def dapple(work, *options, **environment):
    return lambda programs: programs.dapple.figure(work, *options, **environment)


def ucx(work):
    return "UCX", lambda programs: programs.ucx.figure(work)


def libfabric(work):
    return "libfabric", lambda programs: programs.libfabric.figure(work)


def faster_peer(work):
    return "the faster peer", lambda programs: max(programs.ucx.figure(work), programs.libfabric.figure(work))


def connections(what, count, path):
    return lambda programs: programs.dapple.connections(what, count, path)


def all_rows():
    small, page, large = (Work("shm", "latency", 8), Work("shm", "latency", 4 * KIB), Work("shm", "bandwidth", MIB))
    rate = Work("shm", "bandwidth", 8)
    write, passive_write = ("--operations", "write"), ("--operations", "write", "--passive")
    writev = "process_vm_writev", lambda programs: programs.dapple.bare("writev")
    yield Row("shm-8", "shm, 8 B send latency", "ns", dapple(small), *ucx(small), at_most=1.25)
    yield Row("shm-8-signalled", "shm, 8 B send, all signalled", "ns", dapple(small, "--signal-all"), *ucx(small),
              at_most=1.15)
    yield Row("shm-8-libfabric", "shm, 8 B send latency", "ns", dapple(small), *libfabric(small), at_most=0.25)
    yield Row("shm-4k", "shm, 4 KiB send latency", "ns", dapple(page), *ucx(page), at_most=0.8)
    yield Row("shm-rate", "shm, 8 B message rate", "M/s", dapple(rate), *ucx(rate), at_least=0.6)
    for operation in "send", "write", "read":
        yield Row(f"shm-1m-{operation}", f"shm, 1 MiB {operation}", "GB/s", dapple(large, "--operations", operation),
                  *ucx(large), at_least=0.95)
    yield Row("write-polling", "shm, 8 B write, target polling", "ns", dapple(small, *write), "our send",
              dapple(small), at_most=1.5)
    yield Row("write-signalled", "shm, 8 B write, all signalled", "ns", dapple(small, *write, "--signal-all"), "our send",
              dapple(small), at_most=1.5)
    yield Row("write-passive", "shm, 8 B write, target passive", "ns", dapple(small, *passive_write), *writev)

    small, large = Work("tcp", "latency", 8), Work("tcp", "bandwidth", MIB)
    echo = large._replace(measure="latency")
    yield Row("tcp-8", "tcp, 8 B send latency", "ns", dapple(small), *ucx(small), at_most=1.0)
    yield Row("tcp-1m", "tcp, 1 MiB send", "GB/s", dapple(large), *faster_peer(large), at_least=1.0)
    yield Row("tcp-1m-latency", "tcp, 1 MiB send latency", "ns", dapple(echo), *libfabric(echo))

    for path in "shm", "tcp":
        yield Row(f"idle-dequeue-{path}", f"{path}, empty dequeue, 1,000 idle", "ns",
                  connections("dequeue", 1000, path), "one idle", connections("dequeue", 1, path), at_most=3)
    for path in "shm", "tcp":
        yield Row(f"idle-memory-{path}", f"{path}, an idle connection's memory", "KiB",
                  connections("memory", 50, path), "the limit", lambda programs: 64, at_most=1)
    for path in "shm", "tcp":
        for name, what, unit in ("time", "time", "us"), ("memory", "footprint", "KiB"):
            yield Row(f"scale-{name}-{path}", f"{path}, {name} for each of 10,000", unit,
                      connections(what, 10000, path), "of 1,000", connections(what, 1000, path), at_most=1.5)


ROWS = list(all_rows())
