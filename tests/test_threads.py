"""Enough work for all of perflet's threads to overlap. .ci/run repeats it under ThreadSanitizer."""

import random
from collections import Counter

import pytest

from builds import TARGETS
from made_recordings import MadeRecording
from perf_data import SAMPLE, PerfData
from recordings import EPOLL, EVERY_OTHER

READERS = [
    ["script", "-F", "+srcline", "--inline"],
    ["script", "--json"],
    ["report", "--inline", "-s", "sym,srcline"],
    ["flamegraph", "-o", "-"],
    ["export", "--format", "folded"],
    ["export", "--format", "pprof"],
    ["export", "--format", "firefox"],
]

COMPILE = ["g++", "-O2", "-c", "-o", "/dev/null", TARGETS / "objects.cpp"]


def assert_any_jobs_agree(perflet, *reading):
    for command in READERS:
        one, many = (perflet(*command, *reading, "--jobs", n, text=False).stdout for n in (1, 4))
        assert one and one == many, command


def events_in(perflet, *reading):
    return Counter(perflet("script", "-F", "event", *reading).stdout.split())


def test_many_stacks(perflet):
    recording, chance = MadeRecording(), random.Random(1)
    for _ in range(40_000):
        stack = [b"f%d" % chance.randrange(4**level) for level in range(chance.randrange(1, 9))]
        recording.add(stack, 1000, thread=chance.randrange(4))
    assert_any_jobs_agree(perflet, *recording.write())


@pytest.mark.parametrize("compression", [[], ["-z"]], ids=["plain", "compressed"])
def test_rewriting(perflet, compression):
    MadeRecording().add("main;work", 1000, count=200_000).write()
    perflet("inject", *compression, "-i", "perf.data", "-o", "once.data")
    perflet("inject", "--decompress", "-i", "once.data", "-o", "twice.data")
    before, after = (
        [record for _, type, record in PerfData.read(path).records if type == SAMPLE]
        for path in ("perf.data", "twice.data")
    )
    assert len(before) == 200_000 and before == after


@pytest.mark.root
@pytest.mark.parametrize(
    "options",
    [["-g"], ["--off-cpu", "-z"], ["--call-graph", "dwarf", "-e", "sched:*exec,kmem:kmalloc,cs"]],
    ids=["unwinding", "waits", "tracepoints"],
)
def test_recording_a_compiler(perflet, options):
    perflet("record", *options, "--", *COMPILE)
    assert_any_jobs_agree(perflet)


@pytest.mark.root
def test_switching_files(perflet, program, tmp_path):
    perflet("record", "-g", "-z", "--switch-output=1s", "--", program("spin"), 1500)
    parts = list(tmp_path.glob("perf.data.*"))
    assert len(parts) > 1 and any(events_in(perflet, "-i", part) for part in parts)


@pytest.mark.root
def test_scriptlet_beside_a_probe(perflet, epoll_calls):
    perflet("record", "-e", EVERY_OTHER, "-e", f"exec={epoll_calls};main argc", epoll_calls, 1000)
    assert events_in(perflet) == {f"{EPOLL}:": 500, "perf_bpf_probe:main:": 1}
