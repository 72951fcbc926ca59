"""Times commands side by side, and prints the ratios as a table."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PERFLET = CHECKOUT / "build/release/bin/perflet"
PROGRAMS = CHECKOUT / "build/release/tests/programs"

DEV_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "perflet-dev"
PERFS = {"perf 6.1": Path("/usr/bin/perf"), "perf 6.12": DEV_CACHE / "perf-6.12/perf"}

Command = Sequence[str | Path]


def perfs(*arguments: str | Path) -> dict[str, Command]:
    return {name: [perf, *arguments] for name, perf in PERFS.items()}


def run(command: Command) -> float:
    """The seconds from start to exit. Output is discarded, and a failure ends the benchmark."""
    with open("stderr.txt", "w+", errors="replace") as stderr:
        start = time.perf_counter()
        status = subprocess.call(command, stdout=subprocess.DEVNULL, stderr=stderr)
        seconds = time.perf_counter() - start
        if status != 0:
            stderr.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{stderr.read()}")
    return seconds


def peak_megabytes(command: Command) -> float:
    """Of resident memory, which includes the mapped pages of files."""
    run(["/usr/bin/time", "-o", "kilobytes.txt", "-f", "%M", *command])
    return int(Path("kilobytes.txt").read_text()) * 1024 / 1e6


@dataclass(frozen=True)
class Job:
    """One task, as perflet does it and as each peer does."""

    name: str
    perflet: Command
    peers: dict[str, Command]
    runs: int = 11

    # Not a peer, but the least that the task could take.
    floor: dict[str, Command] = field(default_factory=dict)

    # Called before each run, off the clock.
    prepare: Callable[[], None] = field(default=lambda: None)

    # Whether each tool makes all its runs in a row, so that each run follows one of its own.
    in_a_row: bool = False

    # Runs a command, and gives the seconds that count.
    measure: Callable[[Command], float] = field(default=run)

    # Of the table. If it is not of time, `measure` gives that instead of seconds.
    unit: str = "ms"


def median_times(job: Job) -> dict[str, float]:
    """The tools take turns in a changing order, so that none always follows the same other."""
    commands = {"perflet": job.perflet, **job.peers, **job.floor}
    chance = random.Random(1)
    rounds = [chance.sample(list(commands), len(commands)) for _ in range(1 + job.runs)]
    turns = [name for names in rounds for name in names]

    times: dict[str, list[float]] = {name: [] for name in commands}
    for name in sorted(turns) if job.in_a_row else turns:
        job.prepare()
        times[name].append(job.measure(commands[name]))

    # The first run of each only warms the caches.
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def print_heading() -> None:
    print("| Job | perflet | Peers | Against the fastest |\n|---|---|---|---|")


def print_row(job: Job) -> None:
    times = median_times(job)
    ours = times.pop("perflet")
    scale = 1000 if job.unit == "ms" else 1
    peers = ", ".join(f"{name} {value * scale:.0f} {job.unit}" for name, value in times.items())
    best = min(times[name] for name in job.peers)
    ratio = f"{best / ours:.2f}x" if ours > 0 else ""
    print(f"| {job.name} | {ours * scale:.1f} {job.unit} | {peers} | {ratio} |", flush=True)
