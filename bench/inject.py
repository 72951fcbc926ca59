"""Rewriting: beside perf inject, and beside a plain copy."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from timing import CHECKOUT, PERFLET, PERFS, Command, Job, run

# perf 6.1 records them, since 6.12 reads its files and not the other way round.
PERF_RECORD: Command = [PERFS["perf 6.1"], "record", "-q", "--no-bpf-event", "-m", "64M"]

# So that the same jobs can be run on larger recordings.
SCALE = int(os.environ.get("PERFLET_BENCH_SCALE", "1"))


def record_tracepoints(path: str, *options: str) -> None:
    """4 million samples, from the two system calls that dd makes for each byte."""
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={1_000_000 * SCALE}"]
    run([*PERF_RECORD, *options, "-e", "raw_syscalls:*", "-o", path, *copy])


def record_call_chains(path: str) -> None:
    """About a million, from 13 seconds of compiling on each of two CPUs."""
    source = CHECKOUT / "src/cli/record.cpp"
    compile = f"clang++-19 -std=c++23 -O2 -I{CHECKOUT}/src -c {source} -o /dev/null"
    loop = f"timeout {13 * SCALE} sh -c 'while {compile}; do :; done'"
    sampling = ["-e", "cpu-clock", "-c", "25000", "-g", "--no-buildid"]
    run([*PERF_RECORD, *sampling, "-o", path, "sh", "-c", f"{loop} & {loop}; wait"])


def clear_the_way(path: str) -> None:
    """Removes the last output, and uses twice the input's size in memory for a moment.

    A virtual machine hands idle memory back to its host. Whichever tool is the first to need it
    again takes half a second longer for each 400 MB.
    """
    Path("out.data").unlink(missing_ok=True)
    os.sync()
    scratch = ["scratch.1", "scratch.2"]
    for name in scratch:
        shutil.copyfile(path, name)
    for name in scratch:
        os.unlink(name)


def rewrite(name: str, path: str, *options: str) -> Job:
    arguments = ["inject", *options, "-i", path, "-o", "out.data"]
    return Job(
        f"{name} ({Path(path).stat().st_size / 1e6:.0f} MB)",
        [PERFLET, *arguments],
        {version: [perf, *arguments] for version, perf in PERFS.items()},
        floor={"cp": ["cp", "--reflink=never", path, "out.data"]},
        runs=5,
        prepare=lambda: clear_the_way(path),
    )


def through_pipes(name: str, path: str) -> Job:
    def pipeline(tool: Path) -> Command:
        return ["sh", "-c", f"{tool} inject -i {path} | {tool} inject -o out.data"]

    peers = {version: pipeline(perf) for version, perf in PERFS.items()}
    return Job(name, pipeline(PERFLET), peers, runs=5, prepare=lambda: clear_the_way(path))


def jobs() -> Iterator[Job]:
    run([*PERF_RECORD, "-o", "tiny.data", "true"])
    yield rewrite("inject, a recording of `true`", "tiny.data")

    record_tracepoints("tracepoints.data")
    yield rewrite("inject, 4 million tracepoint samples", "tracepoints.data")

    record_tracepoints("compressed.data", "-z")
    yield rewrite("the same, compressed", "compressed.data")

    record_call_chains("chains.data")
    yield rewrite("inject -b, a million call chains", "chains.data", "-b")
    yield through_pipes("the same file, into a pipe and out again", "chains.data")
