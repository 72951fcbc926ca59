"""`perflet record --off-cpu`: each wait, beside a program that has timed its own."""

import time
from collections import Counter
from pathlib import Path

import pytest

from harness import wait_until
from recordings import EPOLL
from scripts import samples_by

pytestmark = pytest.mark.root

BLOCKED, RUNNABLE = "blocked-time", "runnable-time"


@pytest.fixture
def known_waits(program):
    return program("known_waits")


def truth_in(output):
    return {name: int(length) for name, length in map(str.split, output.splitlines())}


def waits_in(perflet, function):
    samples = samples_by(perflet, "--no-inline")
    return [it for it in samples if function in it["names"] and it["event"] in (BLOCKED, RUNNABLE)]


def total(samples, event=None):
    return sum(it["period"] for it in samples if event in (None, it["event"]))


@pytest.mark.parametrize("under", [[], ["unshare", "--pid", "--fork", "--mount-proc"]])
def test_each_wait_has_its_length_and_its_stack(perflet, known_waits, under):
    truth = truth_in(perflet.under(*under)("record", "--off-cpu", known_waits).stdout)
    assert list(truth) == ["in_sleep", "on_lock", "for_child"]

    for function, length in truth.items():
        waits = waits_in(perflet, function)
        assert total(waits) == pytest.approx(length, rel=0.05)
        assert total(waits, BLOCKED) > total(waits, RUNNABLE) > 0
        assert all(wait["names"][-1] == "_start" and "schedule" in wait["names"] for wait in waits)


@pytest.mark.guest_only
@pytest.mark.parametrize("target", [[], ["-a"]])
def test_other_kernels_and_the_whole_system(perflet, known_waits, target):
    truth = truth_in(perflet("record", "--off-cpu", "-F", 99, *target, known_waits).stdout)
    waits = waits_in(perflet, "in_sleep")
    assert 0.19e9 < total(waits, BLOCKED) < total(waits) < truth["in_sleep"]


def test_runnable_is_told_from_blocked(perflet, known_waits):
    truth = truth_in(perflet("record", "--off-cpu", known_waits, "crowded").stdout)
    waits = [wait for wait in waits_in(perflet, "compute") if wait["tid"] == wait["pid"]]
    # The machine itself may have been kept waiting, which its kernel counts for neither.
    assert 0.3e9 < total(waits, RUNNABLE) < truth["compute"] * 1.05
    assert total(waits, BLOCKED) == 0


def test_threads_too_brief_to_be_sampled_have_their_cpu_time(perflet, known_waits):
    truth = truth_in(perflet("record", "--off-cpu", known_waits, "brief").stdout)
    others = [it for it in samples_by(perflet) if it["tid"] != it["pid"]]
    assert 300 * 0.45e6 < total(others, "cpu-clock") < truth["brief"] * 1.1
    assert "no mapping" not in perflet("report").stderr


def test_both_perfs_read_the_waits(perflet, perf, known_waits):
    perflet("record", "--off-cpu", known_waits)
    result = perf("script", "-G", "-F", "event,period")
    lengths = Counter()
    for period, event in map(str.split, result.stdout.splitlines()):
        lengths[event] += int(period)
    samples = samples_by(perflet)
    assert lengths[f"{BLOCKED}:"] == total(samples, BLOCKED) > 6e9 and result.stderr == ""


def test_waits_that_are_open_at_both_ends_count(perflet, tool, known_waits):
    process = tool(known_waits).start("idle")
    process.wait_for("ready")
    time.sleep(0.2)
    start = time.monotonic_ns()
    perflet("record", "--off-cpu", "-p", process.pid, "sleep", 0.3)
    longest = time.monotonic_ns() - start

    waits = waits_in(perflet, "rest")
    assert len({wait["tid"] for wait in waits}) == len(waits) == 9
    assert all(wait["event"] == BLOCKED and 0.3e9 < wait["period"] < longest for wait in waits)
    assert "[truncated]" not in {wait["names"][-1] for wait in waits}


@pytest.mark.guest
@pytest.mark.parametrize("method", [["-g"], ["--call-graph", "fp"]])
def test_a_sleeper_that_relies_on_frame_pointers(perflet, tool, target, method):
    process = tool(target("gcc -O0", "sleeper.c")).start()
    process.wait_for("asleep")
    wait_until(lambda: "nanosleep" in Path(f"/proc/{process.pid}/wchan").read_text())

    perflet("record", "--off-cpu", *method, "-p", process.pid, "true")
    [wait] = waits_in(perflet, "outer")
    assert "main" in wait["names"] and "[truncated]" not in wait["names"]


def test_only_the_part_of_a_wait_while_events_are_on_counts(perflet):
    perflet("record", "--off-cpu", "-D", "300-600", "sleep", 1.2)
    waits = waits_in(perflet, "do_nanosleep")
    assert 0.2e9 < total(waits) < 0.5e9


def test_a_wait_whose_stack_finds_no_room_is_kept(perflet, known_waits):
    script = f"kill -STOP $PPID; {known_waits}; kill -CONT $PPID"
    result = perflet("record", "--off-cpu", "-m", "128K", "sh", "-c", script)
    assert "gave up the depth of" in result.stderr

    samples = [it for it in samples_by(perflet) if it["comm"] == "known_waits"]
    first = [it for it in samples if it["tid"] == min(it["pid"] for it in samples)]
    assert total(first, BLOCKED) > 0.9 * sum(truth_in(result.stdout).values())


def test_beside_other_events_and_with_frame_pointers(perflet, epoll_calls):
    options = ["--off-cpu", "--call-graph", "fp", "-e", EPOLL]
    perflet("record", *options, "sh", "-c", f"{epoll_calls} 7; sleep 0.1")
    samples = samples_by(perflet)
    assert Counter(it["event"] for it in samples)[EPOLL] == 7
    assert total([it for it in samples if it["comm"] == "sleep"], BLOCKED) > 0.095e9


@pytest.mark.parametrize("options", [["--call-graph", "dwarf"], ["-C", 0]])
def test_what_it_cannot_go_with(refusal, options):
    assert "--off-cpu" in refusal("--off-cpu", *options, status=2)
