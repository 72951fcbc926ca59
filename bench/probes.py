"""Probes: the cost of each hit, and the time to start and stop.

bpftrace traps every process that runs a file, so only programs made for this are probed.
"""

import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from large_program import UNITS, large_program_to_probe
from recorders import bpftrace, forget_objects, perflet_record, settle
from timing import CHECKOUT, PERFS, Command, Job, run

DEFINITIONS = Path("/sys/kernel/tracing/uprobe_events")


def wait_for_removal() -> None:
    """perflet's probes are removed after it exits, which no other run should pay for."""
    deadline = time.monotonic() + 10
    while ":perflet_" in DEFINITIONS.read_text() and time.monotonic() < deadline:
        time.sleep(0.05)
    settle()


def start_cold() -> None:
    forget_objects()
    wait_for_removal()


def time_in_calls(command: Command) -> float:
    """The seconds that handlers.c measured around its loop, which leave out the tool's start."""
    Path("seconds.txt").unlink(missing_ok=True)
    run(command)
    return float(Path("seconds.txt").read_text())


def perf_probes(binary: Path, function: str, command: list[str]) -> dict[str, Command]:
    """Defines, records and removes. perf has no filter to compile, and keeps every hit."""
    group = "probe_" + binary.name.partition("-")[0]
    script = f"""
        "$0" probe -x {binary} --max-probes 256 -a '{function} req->len' || exit
        "$0" record --no-bpf-event -o out.data -e '{group}:*' -- {shlex.join(command)}
        status=$?
        "$0" probe -d '{group}:*' && exit $status
    """
    return {name: ["sh", "-c", script, perf] for name, perf in PERFS.items()}


def large_requests(binary: Path, function: str, command: list[str]) -> Command:
    probe = f"exec={binary};large={function} req->len"
    return perflet_record("-e", probe, "--filter", "len > 4096", "--", *command)


def large_requests_in_bpftrace(binary: Path, function: str) -> str:
    """The type is spelled out, since bpftrace 0.17 aborts on `args->req->len` in these programs."""
    return f"""
        struct sized {{ int id; long len; }}
        uprobe:{binary}:{function} /pid == cpid && ((struct sized*)arg0)->len > 4096/ {{
            @ = count();
        }}
    """


def slow_calls_in_bpftrace(binary: Path) -> str:
    return f"""
        uprobe:{binary}:handle /pid == cpid/ {{ @start[tid] = nsecs; }}
        uretprobe:{binary}:handle /@start[tid]/ {{
            if (nsecs - @start[tid] > 1000000) {{ @ = count(); }}
            delete(@start[tid]);
        }}
    """


def hit_costs(handlers: Path) -> Iterator[Job]:
    """With a million calls, each millisecond in the table is a nanosecond for each call."""
    command = [str(handlers), "1000000"]
    slow_calls = ["-e", f"exec={handlers};handle%call", "--filter", "duration > 1ms"]

    filters = [
        (
            f"an argument of {function}",
            large_requests(handlers, function, command),
            large_requests_in_bpftrace(handlers, function),
        )
        for function in ["handle", "handle_saving", "handle_checking"]
    ]
    filters.append(
        ("duration", perflet_record(*slow_calls, "--", *command), slow_calls_in_bpftrace(handlers))
    )

    for name, ours, theirs in filters:
        yield Job(
            f"a million hits alone, filtered by {name}",
            ours,
            bpftrace(theirs, command),
            runs=3,
            prepare=wait_for_removal,
            measure=time_in_calls,
        )


def start_to_exit(name: str, binary: Path, function: str, runs: int) -> Job:
    command = [str(binary), "100"]
    peers = perf_probes(binary, function, command)
    peers |= bpftrace(large_requests_in_bpftrace(binary, function), command)
    ours = large_requests(binary, function, command)
    return Job(f"start to exit, {name}", ours, peers, runs=runs, prepare=start_cold)


def jobs() -> Iterator[Job]:
    handlers = Path("handlers").absolute()
    run(["gcc", "-g", "-O2", CHECKOUT / "bench/handlers.c", "-o", handlers])

    yield from hit_costs(handlers)
    yield start_to_exit("one probe", handlers, "handle", runs=11)
    yield start_to_exit("a glob of 200", handlers, "handler_*", runs=3)
    yield start_to_exit(
        "100 MB of DWARF", large_program_to_probe(), f"unit{UNITS // 2:04}_handle", runs=5
    )
