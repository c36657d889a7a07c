"""Runs each program that is compared, and reads its figure. Latency is a mean, since fi_pingpong gives no other."""
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TIMEOUT = 120
LOOPBACK = "127.0.0.1"
TCP_LISTEN = "0A"
LEAST_UCX_FOR_COLUMNS = 1, 22


class Failure(Exception):
    pass


class Work(NamedTuple):
    """Its figure is nanoseconds: for half a round trip, or for each message of a stream."""
    path: str
    measure: str
    size: int
    seconds: float = 0.04

    def iterations(self) -> int:
        """About as many as fit in the time, for the programs that take only a count."""
        overhead, speed = {"shm": (150e-9, 15e9), "tcp": (6e-6, 3e9)}[self.path]
        if self.measure == "bandwidth":
            return max(10, round(self.seconds / (overhead / 3 + self.size / speed)))
        return max(10, round(self.seconds / (overhead + self.size / speed) / 2))


class Column(NamedTuple):
    """Elements of one length, whose starts are a stride apart."""
    length: int
    elements: int
    stride: int

    @property
    def size(self) -> int:
        return self.length * self.elements


def output_of(command, **environment):
    command = list(map(str, command))
    try:
        done = subprocess.run(command, env=os.environ | environment, text=True, capture_output=True, timeout=TIMEOUT)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(error) from error
    if done.returncode != 0:
        raise Failure(f"{' '.join(command)}: status {done.returncode}: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def free_port():
    with socket.create_server((LOOPBACK, 0)) as holder:
        return holder.getsockname()[1]


def is_listening(port):
    """A trial connection would use up a server that takes one client."""
    sockets = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
    return any(fields[1].endswith(f":{port:04X}") and fields[3] == TCP_LISTEN for fields in sockets)


def client_output(cpus, port, server_command, client_command, **environment):
    with subprocess.Popen(map(str, ["taskset", "-c", cpus[1], *server_command]), env=os.environ | environment,
                          text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        try:
            deadline = time.monotonic() + TIMEOUT
            while not is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    server.kill()
                    raise Failure(f"{server_command[0]} did not listen: {server.stderr.read().strip()}")
                time.sleep(0.005)
            output = output_of(["taskset", "-c", cpus[0], *client_command], **environment)
            server.wait(TIMEOUT)  # libfabric's removes its shared memory only at a clean end.
            return output
        finally:
            server.kill()


def find_program(name, prefix):
    found = prefix and shutil.which(name, path=prefix / "bin") or shutil.which(name)
    if not found:
        raise Failure(f"{name} is not installed")
    return Path(found)


class Dapple:
    def __init__(self, build, cpus):
        self.build, self.cpus = build, cpus

    def run(self, program, *arguments, **environment):
        return output_of([self.build / program, *arguments], DAT_OVERRIDE="dat.conf",
                         LD_LIBRARY_PATH=str(self.build / "lib"), **environment)

    def figures(self, works: list[Work], *options: object) -> list[float]:
        """In one process, with every request signalled. The works differ only in size.

        A wake-up is compared by its median, since the scheduler now and then delays one for a millisecond.
        """
        first = works[0]
        average = "median_ns" if "--passive" in options and "--mapped" not in options else "mean_ns"
        answer = self.run("bin/datperf", "--json", "--cpus", ",".join(map(str, self.cpus)), "--operations", "send",
                          "--signal-all", "--measure", first.measure, "--time", first.seconds,
                          "--sizes", ",".join(str(work.size) for work in works), *options, "soft",
                          DAPL_SOFT_PATH=first.path)
        return [row["latency"][average] if first.measure == "latency" else
                1e9 / row["bandwidth"]["messages_per_second"] for row in json.loads(answer)["rows"]]

    def feature(self, name: str, size: int) -> float:
        return float(self.run("bench/features", name, "soft", size, *self.cpus, DAPL_SOFT_PATH="shm"))

    def connections(self, what, count, path):
        return float(self.run("bench/connections", what, "soft", count, *self.cpus, DAPL_SOFT_PATH=path))

    def resolve(self, names: int) -> float:
        return float(self.run("bench/names", "soft", names, *self.cpus))

    def layout(self, way: str, column: Column, path: str) -> float:
        return float(self.run("bench/layouts", way, "soft", *column, *self.cpus, DAPL_SOFT_PATH=path))

    def lanes(self, threads: int, size: int, path: str) -> float:
        return float(self.run("bench/lanes", "soft", size, *self.cpus[:threads], DAPL_SOFT_PATH=path))

    def context(self, kind: str, endpoints: int, burst: int, size: int) -> float:
        return float(self.run("bench/contexts", kind, "soft", endpoints, burst, size, *self.cpus, DAPL_SOFT_PATH="shm"))

    def bare(self, kind: str) -> float:
        return float(self.run("bench/bare_pingpong", kind, self.cpus[0], self.cpus[kind != "yield"]))


class Ucx:
    def __init__(self, prefix, cpus):
        self.program, self.cpus = find_program("ucx_perftest", prefix), cpus
        self.prefix = self.program.resolve().parent.parent
        self.version = re.search(r"\d+\.\d+\.\d+", output_of([self.prefix / "bin/ucx_info", "-v"]))[0]

    def figures(self, works: list[Work], test: str = "") -> list[float]:
        """They must share a path. Without a test, it times tagged sends."""
        name = test or ("tag_lat" if works[0].measure == "latency" else "tag_bw")
        return self.run_batch(works[0].path, [(f"-t {name} -s {work.size}", work.iterations()) for work in works])

    def layout(self, column: Column, path: str) -> float:
        """A stream of tagged sends, with that column at both ends."""
        if tuple(map(int, self.version.split("."))) < LEAST_UCX_FOR_COLUMNS:
            raise Failure(f"UCX {self.version} may read LENGTH:COUNT as one element; give --peer-prefix for 1.22 or later")
        options = f"-t tag_bw -D iov,iov -s {column.length}:{column.elements} -i {column.stride}"
        return self.run_batch(path, [(options, Work(path, "bandwidth", column.size).iterations() // 4)])[0]

    def run_batch(self, path: str, tests: list[tuple[str, int]]) -> list[float]:
        """Each test is options and a count. They run in one process, which is slow to start."""
        port = free_port()
        with tempfile.NamedTemporaryFile("w") as batch:
            for options, count in tests:
                print(f"row {options} -n {count} -w {count // 4}", file=batch, flush=True)
            command = [self.program, "-p", port, "-b", batch.name, "-f", "-v"]
            output = client_output(self.cpus, port, command, [*command, LOOPBACK], UCX_NET_DEVICES="lo",
                                   UCX_TLS="sm,self" if path == "shm" else "tcp")
        # The last column, messages a second overall, has the most digits.
        rates = [float(line.split(",")[-1]) for line in output.splitlines() if line.startswith("row,")]
        if len(rates) != len(tests):
            raise Failure(f"ucx_perftest printed: {output}")
        return [1e9 / rate for rate in rates]


class Libfabric:
    """conda-forge has the library without its programs, so Debian's run on the library that is beside UCX."""

    def __init__(self, prefix, cpus):
        self.program, self.cpus = find_program("fi_pingpong", prefix), cpus
        self.environment = {"LD_LIBRARY_PATH": str(prefix / "lib")} if (prefix / "lib/libfabric.so.1").exists() else {}
        about = output_of([find_program("fi_info", prefix), "--version"], **self.environment)
        self.version = re.search(r"libfabric: (\S+)", about)[1]

    def figure(self, work):
        """Half a round trip, even for a stream: fi_pingpong has none."""
        port = free_port()
        provider = ["-p", "shm", "-e", "rdm"] if work.path == "shm" else ["-p", "tcp", "-e", "msg", "-d", "lo"]
        command = [self.program, *provider, "-S", work.size, "-I", work._replace(measure="latency").iterations()]
        output = client_output(self.cpus, port, [*command, "-B", port], [*command, "-P", port, LOOPBACK],
                               **self.environment)
        *_, megabytes_a_second, microseconds, _ = output.split()
        # Each column has two decimals, so take the one with the larger number.
        if float(microseconds) > float(megabytes_a_second):
            return float(microseconds) * 1e3
        return work.size * 1e3 / float(megabytes_a_second)

    def figures(self, works: list[Work]) -> list[float]:
        return [self.figure(work) for work in works]


class Programs(NamedTuple):
    dapple: Dapple
    ucx: Ucx
    libfabric: Libfabric
