"""Reading: script, report and export, beside perf and samply."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from timing import DEV_CACHE, PERFLET, Job, peak_megabytes, perfs
from workloads import COMPILE, INTERPRET, megabytes, record_node, record_tracepoints, record_work

SAMPLY = shutil.which("samply") or DEV_CACHE / "samply/bin/samply"


def beside_perf(name: str, path: str, *arguments: str, runs: int = 5) -> Job:
    words = [*arguments, "-i", path]
    return Job(f"{name} ({megabytes(path)})", [PERFLET, *words], perfs(*words), runs)


def without_old_perf(job: Job) -> Job:
    """perf 6.1 asks addr2line about each of clang's addresses, for over five minutes a run."""
    return replace(job, peers={"perf 6.12": job.peers["perf 6.12"]})


def beside_samply(name: str, path: str, *arguments: str) -> Job:
    """samply leaves naming to its viewer, so it does less."""
    peer = [SAMPLY, "import", "-s", "-o", "samply.json.gz", path]
    return Job(name, [PERFLET, "export", *arguments, "-i", path], {"samply": peer}, runs=5)


def remove_injected() -> None:
    shutil.rmtree("out.data.jit", ignore_errors=True)
    shutil.rmtree(".debug/.build-id", ignore_errors=True)
    for path in [*Path().glob("out.data*"), *Path().glob("jitted-*")]:
        path.unlink()


def tracepoint_jobs() -> Iterator[Job]:
    record_tracepoints("dd.data")
    yield beside_perf("script, 4 million tracepoint samples", "dd.data", "script")


def chain_jobs() -> Iterator[Job]:
    record_work("fp.data", [COMPILE, INTERPRET], 15, "-c", "25000", "-g")
    yield beside_perf("script --no-inline, frame pointers", "fp.data", "script", "--no-inline")

    flat = ["report", "--stdio", "--no-children", "-g", "none"]
    yield beside_perf("flat report, frame pointers", "fp.data", *flat)
    firefox = ["--format", "firefox", "-o", "ours.json.gz"]
    yield beside_samply("Firefox export, frame pointers", "fp.data", *firefox)

    record_work("stray.data", [COMPILE, INTERPRET, INTERPRET], 11, "-c", "25000", "-g")
    graphs = beside_perf("report, stray frame pointers", "stray.data", "report", "--stdio", runs=1)
    yield graphs
    yield replace(
        graphs, name=f"memory of {graphs.name}", measure=peak_megabytes, unit="MB", runs=1
    )


def copy_jobs() -> Iterator[Job]:
    record_work("dwarf.data", [COMPILE, INTERPRET], 12.3, "-F", "2000", "--call-graph", "dwarf")
    yield beside_perf("script --no-inline, DWARF", "dwarf.data", "script", "--no-inline")
    inlined = beside_perf("script with inlined frames, DWARF", "dwarf.data", "script", runs=3)
    yield without_old_perf(inlined)
    yield without_old_perf(beside_perf("report, DWARF", "dwarf.data", "report", "--stdio", runs=3))
    folded = ["--format", "folded", "--no-inline", "-o", "/dev/null"]
    yield beside_samply("folded export --no-inline, DWARF", "dwarf.data", *folded)


def small_jobs() -> Iterator[Job]:
    record_work("small.data", [INTERPRET], 0.25, "-g")
    yield beside_perf("script, a quarter of a second", "small.data", "script", runs=11)
    yield beside_perf("report, a quarter of a second", "small.data", "report", "--stdio", runs=11)


def jobs() -> Iterator[Job]:
    yield from small_jobs()
    yield from tracepoint_jobs()
    yield from chain_jobs()


def unwinding_jobs() -> Iterator[Job]:
    yield from copy_jobs()

    record_node("node.data")
    arguments = ["inject", "--jit", "-o", "out.data"]
    job = beside_perf("inject --jit, 20,000 functions", "node.data", *arguments, runs=3)
    yield replace(job, prepare=remove_injected)
