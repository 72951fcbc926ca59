"""--overwrite and --switch-output: files that start in the middle, and are whole recordings."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from builds import GCC
from harness import CHECKOUT, wait_until
from recordings import EPOLL, define, keep_all, samples_in
from scripts import samples_by

pytestmark = pytest.mark.root


def files():
    names = sorted(name for name in os.listdir() if name.startswith("perf.data"))
    assert all(re.fullmatch(r"perf\.data\.\d{16}", name) for name in names)
    return names


def calls_in(tool, path="perf.data"):
    result = tool("script", "-i", path)
    assert result.stderr == ""
    samples = samples_in(result.stdout)
    assert {sample["comm"] for sample in samples} <= {"epoll_calls"}
    return [int(sample["rest"].split()[1].rstrip(","), 16) - 1000 for sample in samples]


@pytest.mark.parametrize("event", [["-e", EPOLL], keep_all(EPOLL), ["-z", "-e", EPOLL]])
def test_only_the_last_records_are_kept(perflet, new_perf, epoll_calls, event):
    command = ["taskset", "-c", min(os.sched_getaffinity(0)), epoll_calls, 10_000]
    perflet("record", "--overwrite", "-m", "64K", *event, *command)
    calls = calls_in(perflet)
    assert 400 < len(calls) < 700 and calls == list(range(10_000 - len(calls), 10_000))
    assert calls_in(new_perf) == calls


def test_the_tasks_and_mappings_of_long_ago_are_there(perflet, perfs):
    """The subshell has only the mappings that it inherited."""
    work = "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done"
    script = f"for i in $(seq 200); do /bin/true; done; ({work}) & wait"
    perflet("record", "--overwrite", "-m", "8K", "-e", "cpu-clock:u", "sh", "-c", script)
    for tool in [perflet, *perfs]:
        last = tool("script", "-F", "comm,ip,dso").stdout.splitlines()[-100:]
        assert all(re.match(r" *sh .*/(dash|libc\.so\.6)\)", line) for line in last)


def test_a_file_for_each_slow_call(perflet, new_perf, target):
    # Slow calls that come faster than files can be written would share one.
    naps = target(f"{GCC} -DPAUSE_MS=1000", "naps.c")
    point = define("POINT", f"exec={naps};nap")
    example = ["--switch-output-event", CHECKOUT / "examples/before_slow_call.c"]
    options = ["--overwrite", "-g", "-e", "syscalls:sys_enter_clock_nanosleep", "--set=min_ms=19"]
    result = perflet("record", *options, *example, *point, naps)

    lengths = [int(length) for length in re.findall(r"inside=(\d+)", result.stdout)]
    slow = [index for index, length in enumerate(lengths) if length >= 19e6]
    assert {1, 4} <= set(slow) and len(files()) >= 3
    sleeps = []
    for path in files()[:-1]:
        samples = samples_by(perflet, "-i", path)
        assert samples[-1]["fields"]["duration"] >= 19e6
        assert all(it["names"][-1] == "_start" and "main" in it["names"] for it in samples)
        assert new_perf("script", "--no-inline", "-i", path).stdout.count(" main+") == len(samples)
        sleeps.append(sum("nanosleep" in it["event"] for it in samples))
    assert {2, 5} <= set(sleeps)


def test_a_storm_of_triggers_shares_files(perflet, epoll_calls):
    options = ["--overwrite", "--switch-output-event", EPOLL, "-e", EPOLL, "--switch-max-files", 3]
    perflet("record", *options, epoll_calls, 5000)
    assert 2 <= len(files()) <= 3 and calls_in(perflet, files()[-1]) == list(range(5000))


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_switching_on_a_signal(perflet, perf, epoll_calls, overwrite):
    script = f"{epoll_calls} 5; echo ready >&2; read line; {epoll_calls} 3"
    options = [*overwrite, "--switch-output", "-e", EPOLL]
    recorder = perflet.start("record", *options, "sh", "-c", script, stdin=subprocess.PIPE)
    recorder.wait_for("ready")
    recorder.send_signal(signal.SIGUSR2)
    wait_until(lambda: any(Path().glob("perf.data.2*")), timeout=30)
    recorder.finish(input="\n")

    first, second = [calls_in(perf, path) for path in files()]
    assert first == [0, 1, 2, 3, 4] and second == first * len(overwrite) + [0, 1, 2]


@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_switching_by_size_loses_nothing(perflet, epoll_calls, compression):
    script = f"for i in 1 2 3 4; do {epoll_calls} 5000; sleep 0.15; done"
    perflet("record", *compression, "--switch-output=50K", "-m8M", "-e", EPOLL, "sh", "-c", script)
    calls = [call for path in files() for call in calls_in(perflet, path)]
    assert len(files()) > 1 and calls == list(range(5000)) * 4
    assert max(map(os.path.getsize, files())) < 80_000


def test_switching_by_time_keeps_names_and_splits_waits(perflet):
    perflet("record", "--switch-output=1s", "--off-cpu", "sleep", 2.5)
    waits = [
        sum(it["period"] for it in samples_by(perflet, "-i", path) if "nanosleep" in str(it))
        for path in files()
    ]
    assert len(waits) == 3 and sum(waits) == pytest.approx(2.5e9, rel=0.05) and min(waits) > 0.2e9


@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--switch-output=10"], "a size such as"),
        (["--switch-output=1M", "--overwrite"], "exclude each other"),
        (["--switch-max-files", 3], "needs --switch-output"),
        (["--switch-output", "-o", "-"], "cannot write to a pipe"),
    ],
)
def test_mistakes(refusal, options, complaint):
    assert complaint in refusal(*options, status=2)
