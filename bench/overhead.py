"""What recording costs: the wait for a picture, the recorder's own CPU time, and the program's."""

import re
import resource
import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from recorders import EPOLL, calls, perf_records, perflet_record, settle
from timing import CHECKOUT, PERFLET, PERFS, Command, Job, run

# A few seconds of work, which does not change as perflet's own sources do.
SHORT_COMPILE = f"clang++-22 -std=c++23 -O2 -w -c {CHECKOUT}/bench/large_unit.cpp -o /dev/null"

# The first is long enough for perf's start not to count.
LONG_FLOOD = 8_000_000
FLOOD = 2_000_000
LONGEST_COPIES = ["-F", "999", "--call-graph", "dwarf,65528"]

# Runs a command, and leaves its own elapsed, user and system seconds in a file.
TIMED = ["bash", "-c", 'TIMEFORMAT="%3R %3U %3S"; { time "$@" 2>&3; } 3>&2 2>own.txt', "timed"]


def own_times() -> list[float]:
    return [float(word) for word in Path("own.txt").read_text().split()]


def programs_own_time(command: Command) -> float:
    run(command)
    return own_times()[0]


def time_beyond_program(command: Command) -> float:
    """Both times are of one run, since a program varies by more than perflet adds."""
    return run(command) - own_times()[0]


def recorders_cpu_time(command: Command) -> float:
    """In nanoseconds for each sample of the flood."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    Path("own.txt").write_text("0 0 0")
    before = used()
    run(command)
    return (used() - before - sum(own_times()[1:])) / LONG_FLOOD * 1e9


def samples_lost(command: Command) -> float:
    run(command)
    script: Command = [PERFLET, "script", "-i", "out.data", "-F", "tid"]
    events = subprocess.check_output(script, stderr=subprocess.DEVNULL)
    return FLOOD - events.count(b"\n")


def picture_jobs() -> Iterator[Job]:
    for name, program in [
        ("a C++ compile", shlex.split(SHORT_COMPILE)),
        (
            "CPython",
            ["/usr/bin/python3", "-c", "import json; json.dumps([*map(str, range(9**7))])"],
        ),
    ]:
        peers: dict[str, Command] = {
            perf: [
                "sh",
                "-c",
                f"{shlex.join(map(str, command))} && {PERFS[perf]} script --no-inline -i out.data",
            ]
            for perf, command in perf_records(*LONGEST_COPIES, *TIMED, *program).items()
        }
        yield Job(
            f"time added to {name}, from command to flame graph",
            [PERFLET, "flamegraph", "-i", "out.data", "--", *TIMED, *program],
            peers,
            runs=7,
            prepare=settle,
            measure=time_beyond_program,
        )
        yield Job(
            f"own time of {name}, with stacks",
            perflet_record("-g", *TIMED, *program),
            perf_records(*LONGEST_COPIES, *TIMED, *program),
            floor={"alone": [*TIMED, *program]},
            runs=7,
            prepare=settle,
            measure=programs_own_time,
        )


def flood_jobs() -> Iterator[Job]:
    run(perflet_record("-e", EPOLL, *calls(LONG_FLOOD // 100)))
    size = 100 * Path("out.data").stat().st_size
    flood = ["-e", EPOLL, *TIMED, *calls(LONG_FLOOD)]
    copy = ["dd", "if=/dev/zero", "of=out.data", "bs=256K", f"count={size >> 18}"]
    yield Job(
        "recorder's CPU time for each sample of a flood",
        perflet_record(*flood),
        perf_records(*flood),
        floor={"a bare copy": copy},
        runs=5,
        prepare=settle,
        measure=recorders_cpu_time,
        unit="ns",
    )
    flood = ["-e", EPOLL, *TIMED, *calls(FLOOD)]
    yield Job(
        "own time of the flood's program",
        perflet_record(*flood),
        perf_records(*flood),
        floor={
            "alone": flood[2:],
            "perf 6.1 -k monotonic": perf_records("-k", "monotonic", *flood)["perf 6.1"],
        },
        runs=5,
        prepare=settle,
        measure=programs_own_time,
    )
    for threads in [1, 8]:
        flood = ["-e", EPOLL, *calls(FLOOD // threads), "threads", str(threads)]
        yield Job(
            f"samples lost of {FLOOD} from {threads} threads",
            perflet_record(*flood),
            perf_records(*flood),
            runs=3,
            prepare=settle,
            measure=samples_lost,
            unit="",
        )


def jobs() -> Iterator[Job]:
    yield from picture_jobs()
    yield from flood_jobs()


def endure(minutes: int = 10) -> None:
    """Prints the memory of three recorders of a tree that keeps forking, once a minute."""
    loop = "while :; do sh -c 'ls / | sort | cksum'; done >/dev/null"
    tree = ["timeout", str(minutes * 60 + 5), "sh", "-c", loop]
    modes: list[list[str]] = [[], ["-g"], ["--overwrite", "--off-cpu"]]
    recorders = [
        subprocess.Popen([PERFLET, "record", "-o", f"long{index}.data", *mode, *tree])
        for index, mode in enumerate(modes)
    ]
    for minute in range(1, minutes + 1):
        time.sleep(60)
        sizes = [
            re.findall(r"RssAnon:\s+(\d+)", Path(f"/proc/{it.pid}/status").read_text())[0]
            for it in recorders
        ]
        print(f"| minute {minute} | {' kB | '.join(sizes)} kB |", flush=True)
    for recorder in recorders:
        recorder.wait()
