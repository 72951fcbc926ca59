"""Hooks: the time to start and stop, and how many lines a second can be printed with none lost."""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from recorders import EPOLL, bpftrace, calls, perflet_record, settle
from timing import CHECKOUT, Command, Job, run

PRINTING = CHECKOUT / "bench/printing_hook.bpf.c"
PRINTING_IN_BPFTRACE = f"""
    tracepoint:{EPOLL} /pid == cpid/ {{
        @total = count();
        printf("call %s %d %d\\n", comm, tid, args->epfd);
    }}
"""


def seconds_for_a_million_lines(command: Command) -> float:
    """At the highest rate that loses none. The rate goes where the command has RATE."""
    best = 1.0
    for rate in [round(50_000 * 2 ** (step / 2)) for step in range(14)]:
        settle()
        with open("lines.txt", "wb") as lines:
            words = [str(word).replace("RATE", str(rate)) for word in command]
            subprocess.check_call(words, stdout=lines, stderr=subprocess.DEVNULL)
        if Path("lines.txt").read_bytes().count(b"call ") != rate:
            break
        seconds = float(Path("seconds.txt").read_text())
        best = max(best, rate / seconds)
        if seconds > 1.1:
            break
    return 1e6 / best


def printing(name: str, command: list[str], runs: int, measure: Callable[[Command], float]) -> Job:
    ours = perflet_record("-e", PRINTING, "--", *command)
    peers = bpftrace(PRINTING_IN_BPFTRACE, command)
    return Job(name, ours, peers, runs=runs, prepare=settle, measure=measure)


def jobs() -> Iterator[Job]:
    yield printing("print 111 calls and their number, cached", calls(111), 11, run)

    paced = Path("paced_calls").absolute()
    run(["gcc", "-O2", CHECKOUT / "bench/paced_calls.c", "-o", paced])
    name = "print a million calls, at the highest rate with no loss"
    yield printing(name, [str(paced), "RATE"], 1, seconds_for_a_million_lines)
