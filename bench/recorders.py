"""What the suites that record share: each tool's command line, and the pause between runs."""

import shutil
import time
from pathlib import Path

from timing import PERFLET, PROGRAMS, Command, perfs

EPOLL = "syscalls:sys_enter_epoll_pwait"


def calls(count: int) -> list[str]:
    return [str(PROGRAMS / "epoll_calls"), str(count)]


def perflet_record(*arguments: str | Path) -> Command:
    return [PERFLET, "record", "-o", "out.data", *arguments]


def perf_records(*arguments: str) -> dict[str, Command]:
    return perfs("record", "--no-bpf-event", "-o", "out.data", *arguments)


def bpftrace(program: str, command: list[str]) -> dict[str, Command]:
    return {"bpftrace": ["bpftrace", "-e", program, "-c", " ".join(command)]}


def settle() -> None:
    """Lets the kernel release the last run's tracepoint, so that no tool pays for another."""
    for name in ["out.data", "out.data.old"]:
        Path(name).unlink(missing_ok=True)
    time.sleep(0.4)


def forget_objects() -> None:
    shutil.rmtree("cache/perflet", ignore_errors=True)
