"""Rewriting: beside perf inject, and beside a plain copy."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from timing import PERFLET, PERFS, Command, Job, perfs, run
from workloads import COMPILE, PERF_RECORD, megabytes, record_tracepoints, record_work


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
        f"{name} ({megabytes(path)})",
        [PERFLET, *arguments],
        perfs(*arguments),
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

    record_work("chains.data", [COMPILE, COMPILE], 13, "-c", "25000", "-g", "--no-buildid")
    yield rewrite("inject -b, a million call chains", "chains.data", "-b")
    yield through_pipes("the same file, into a pipe and out again", "chains.data")
