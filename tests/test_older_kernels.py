"""What Linux 5.15 refuses. There is no guest for it, so a preloaded library does the refusing."""

import os
import re
from dataclasses import replace

import pytest

from builds import GCC
from recordings import EPOLL, EVERY_OTHER

pytestmark = pytest.mark.root


@pytest.fixture
def perflet(perflet, target):
    sanitizer = os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    library = target(f"{GCC} -shared -fPIC", "older_kernel.c")
    return replace(perflet, env={"LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer})


@pytest.mark.parametrize(
    "options, count",
    [
        (["-e", EPOLL], 111),
        (["-e", f"{{{EPOLL},dummy}}:S", "-i"], 111),
        (["-e", EVERY_OTHER], 56),
        (["-e", EVERY_OTHER, "-g"], 56),
        (["-e", EPOLL, "-g", "--off-cpu"], 111),
    ],
    ids=["plain", "group", "scriptlet", "stacks", "waits"],
)
def test_recording(perflet, epoll_calls, options, count):
    assert "warning" not in perflet("record", *options, epoll_calls, 111).stderr
    assert perflet("script", "-F", "event").stdout.count(EPOLL) == count


def test_losses_are_counted_from_the_rings(perflet, epoll_calls):
    flood = f"kill -STOP $PPID; {epoll_calls} 5000; kill -CONT $PPID; sleep 0.2; {epoll_calls} 1"
    command = ["taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", flood]
    stderr = perflet("record", "-m", 8, "-e", EPOLL, *command).stderr
    assert int(re.search(r"lost (\d+) of", stderr)[1]) > 4000


def test_probes_on_programs_are_refused(refusal, server):
    assert "need Linux 6.1" in refusal("-e", f"exec={server};main")
