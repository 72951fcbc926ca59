"""Every reading command on recordings of every shape, as a grid of ratios to the faster perf."""

import math
import os
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from large_program import large_program
from timing import PERFLET, PERFS, Command, peak_megabytes, run
from workloads import PERF_RECORD, SCALE, megabytes, record_work, shapes_program

PIPELINES = "ls / | sort | cksum >/dev/null"
CHAINS = ["-c", "50000", "-g"]


def record_tracepoints(path: str) -> None:
    loop = ["timeout", str(SCALE), "sh", "-c", f"while {PIPELINES}; do :; done"]
    events = "sched:sched_s*,kmem:mm_page_alloc,kmem:kmalloc,syscalls:sys_enter_m*"
    run([*PERF_RECORD, "-e", events, "-o", path, "sh", "-c", '"$@"; true', "sh", *loop])


SHAPES: dict[str, Callable[[str], object]] = {
    "tiny": lambda path: run([*PERF_RECORD, "-e", "cpu-clock", *CHAINS, "-o", path, "ls"]),
    "processes": lambda path: record_work(path, [PIPELINES] * 2, 2, *CHAINS),
    "threads": lambda path: record_work(path, [f"{shapes_program()} threads"], 2, *CHAINS),
    "deep": lambda path: record_work(path, [f"{shapes_program()} deep"], 2, "-c", "250000", "-g"),
    "huge": lambda path: record_work(
        path, [str(large_program())] * 2, 2, "-F", "2000", "--call-graph", "dwarf,4096"
    ),
    "tracepoints": record_tracepoints,
}


@dataclass(frozen=True)
class Task:
    """Shell commands, in which $0 is the tool and $1 the recording, with .z and .pipe beside it."""

    name: str
    perflet: str
    perf: str = ""

    def command(self, tool: Path, path: str) -> Command:
        line = self.perf if self.perf and tool != PERFLET else self.perflet
        return ["sh", "-c", line, tool, path]


# perf cannot draw or convert, so those are set against its first step alone.
SCRIPT = "exec $0 script --no-inline -i $1"
REPORT = "exec $0 report --stdio --no-inline -i $1"
TASKS = [
    Task("`script`", SCRIPT),
    Task("`script`, compressed", f"{SCRIPT}.z"),
    Task("`script`, pipe to pipe", "cat $1.pipe | $0 script --no-inline -i - | cat"),
    Task("`script --json`", f"{SCRIPT} --json", SCRIPT),
    Task("`report`", REPORT),
    Task("`report`, flat", f"{REPORT} --no-children -g none"),
    Task("`report`, flat, compressed", f"{REPORT}.z --no-children -g none"),
    Task("`report --stats`", "exec $0 report --stats -i $1"),
    Task("`report --header-only`", "exec $0 report --header-only -i $1"),
    Task("`flamegraph`", "exec $0 flamegraph --no-inline -i $1 -o out.html", SCRIPT),
    Task("`flamegraph`, SVG", "exec $0 flamegraph --no-inline -i $1 -o out.svg", SCRIPT),
    *(
        Task(f"`export`, {form}", f"exec $0 export --no-inline --format {form} -i $1", SCRIPT)
        for form in ["folded", "pprof", "firefox"]
    ),
    Task("`inject`", "exec $0 inject -i $1 -o out.data"),
    Task("`inject`, compressed", "exec $0 inject -i $1.z -o out.data"),
    Task("`inject`, pipe to pipe", "cat $1.pipe | { $0 inject || kill $$; } | cat"),
    Task("`inject -b`", "exec $0 inject -b -i $1 -o out.data"),
]


def seconds(command: Command) -> float:
    """The median of as many runs as fit in half a second, from 1 to 21."""
    times: list[float] = []
    while sum(times) < 0.5 and len(times) < 21:
        Path("out.data").unlink(missing_ok=True)
        times.append(run(command))
    return statistics.median(times)


def peers_seconds(command: Command) -> float:
    try:
        return seconds(command)
    except SystemExit:
        return math.inf


def measure(shape: str, tasks: list[Task]) -> list[str]:
    """A column of the grid. Each cell is also printed at once, with its times and memory."""
    path = f"{shape}.data"
    SHAPES[shape](path)
    run([PERFLET, "inject", "-i", path, "-z", "-o", f"{path}.z"])
    run(["sh", "-c", '"$0" inject -i "$1" >"$1.pipe"', PERFLET, path])
    os.sync()

    cells = [megabytes(path)]
    of_perf: dict[str, float] = {}
    for task in tasks:
        memory = peak_megabytes(task.command(PERFLET, path))
        ours = seconds(task.command(PERFLET, path))
        line = task.perf or task.perflet
        if line not in of_perf:
            of_perf[line] = min(peers_seconds(task.command(perf, path)) for perf in PERFS.values())
        cells.append(f"{of_perf[line] / ours:.1f}x" if of_perf[line] < math.inf else "perf fails")
        times = f"{ours * 1000:.1f} ms in {memory:.0f} MB, perf {of_perf[line] * 1000:.1f} ms"
        print(f"{shape}, {task.name}: {cells[-1]}: {times}", flush=True)

    for file in Path().glob(f"{path}*"):
        file.unlink()
    return cells


def print_grid(words: list[str]) -> None:
    """The words choose shapes, and tasks whose names hold the rest."""
    shapes = [shape for shape in SHAPES if shape in words] or list(SHAPES)
    tasks = [it for it in TASKS if all(word in it.name for word in words if word not in SHAPES)]
    columns = [measure(shape, tasks) for shape in shapes]

    print(f"\n| | {' | '.join(shapes)} |\n|---|{'---|' * len(shapes)}")
    for name, *cells in zip(["Size", *(task.name for task in tasks)], *columns):
        print(f"| {name} | {' | '.join(cells)} |")
