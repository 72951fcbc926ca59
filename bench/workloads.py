"""Recordings of real programs at work, for the jobs that read and rewrite."""

import functools
import os
from pathlib import Path

from timing import CHECKOUT, PERFS, Command, run

# perf 6.1 records them, since 6.12 reads its files and not the other way round.
PERF_RECORD: Command = [PERFS["perf 6.1"], "record", "-q", "--no-bpf-event", "-m", "64M"]

# So that the same jobs can be run on larger recordings.
SCALE = int(os.environ.get("PERFLET_BENCH_SCALE", "1"))

TARGETS = CHECKOUT / "tests/targets"

COMPILE = (
    f"clang++-22 -std=c++23 -O2 -I{CHECKOUT}/src -c {CHECKOUT}/src/cli/record.cpp -o /dev/null"
)

# One that was built with -g has lines and inlined calls, which Debian's lacks.
INTERPRET = f"{os.environ.get('PERFLET_BENCH_PYTHON', '/usr/bin/python3')} {TARGETS}/busy.py 1000"


@functools.cache
def shapes_program() -> Path:
    flags = ["-g", "-O2", "-fno-omit-frame-pointer", "-pthread"]
    run(["gcc", *flags, CHECKOUT / "bench/shapes.c", "-o", "shapes"])
    return Path("shapes").absolute()


def record_tracepoints(path: str, *options: str) -> None:
    """4 million samples, from the two system calls that dd makes for each byte."""
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={1_000_000 * SCALE}"]
    run([*PERF_RECORD, *options, "-e", "raw_syscalls:*", "-o", path, *copy])


def record_work(path: str, commands: list[str], seconds: float, *sampling: str) -> None:
    """The commands run side by side, each over and over."""
    loops = [f"timeout {seconds * SCALE} sh -c 'while {it}; do :; done' &" for it in commands]
    shell = " ".join([*loops, "wait"])
    run([*PERF_RECORD, "-e", "cpu-clock", *sampling, "-o", path, "sh", "-c", shell])


def record_node(path: str) -> None:
    """20,000 functions. Their dump is left in the current folder."""
    node: Command = ["node", "--perf-prof", TARGETS / "hot_functions.js", str(20_000 * SCALE)]
    run([*PERF_RECORD, "-e", "cpu-clock", "-g", "-k", "monotonic", "-o", path, *node])


def megabytes(path: str) -> str:
    return f"{Path(path).stat().st_size / 1e6:.0f} MB"
