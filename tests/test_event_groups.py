"""Groups, and samples that read counters."""

import re
from collections import Counter

import pytest

from harness import GUEST
from recordings import EPOLL, samples_in

pytestmark = pytest.mark.root

ENTER, EXIT = EPOLL, "syscalls:sys_exit_epoll_pwait"


def totals(reader):
    """The sum of the periods of each event."""
    sums = Counter()
    for line in reader("script", "-i", "perf.data", "-F", "period,event").stdout.splitlines():
        period, event = line.split()
        sums[event.removesuffix(":")] += int(period)
    return sums


def test_each_member_samples(record, perf, epoll_calls):
    recording = record("-e", f"cs,calls{{{ENTER},{EXIT}}}", epoll_calls, 111, "threads", 2)
    assert [recording.count_by("event")[event] for event in (ENTER, EXIT)] == [222, 222]
    header = perf("report", "-i", "perf.data", "--header-only").stdout
    assert f"# group: calls{{{ENTER},{EXIT}}}" in header


@pytest.mark.usefixtures("own_cache")
def test_members_are_unwound_once(perflet, epoll_calls):
    perflet("record", "-g", "-e", f"{{{ENTER},{EXIT}}}", epoll_calls, 100)
    assert totals(perflet) == {ENTER: 100, EXIT: 100}


@pytest.mark.guest
@pytest.mark.parametrize("mode", ["threads", "children"])
def test_the_leader_reads_the_members(perflet, perfs, epoll_calls, mode):
    """Each exit finds one more entry, also where a task has moved to another CPU."""
    options = ["-e", f"{{{EXIT},{ENTER}}}:S", epoll_calls, 50, mode, 4]
    stderr = perflet("record", *options).stderr
    if GUEST == "6.1":
        assert "new threads and children are left out" in stderr
        return
    assert "warning" not in stderr
    for reader in [perflet, *perfs][: 2 if GUEST else None]:
        sums = totals(reader)
        # An entry is left on its CPU if the task exits on another and never comes back.
        assert sums[EXIT] == 200 and 196 <= sums[ENTER] <= 200


@pytest.mark.guest
def test_leader_sampling_of_one_thread(perflet, new_perf, epoll_calls):
    options = ["-i", "-e", f"{{{EXIT}/period=10/,{ENTER}}}:S", "taskset", "-c", 0, epoll_calls, 111]
    stderr = perflet("record", *options).stderr
    assert "wrote 11 samples" in stderr and "warning" not in stderr
    assert list(totals(perflet).values()) == list(totals(new_perf).values()) == [110, 110]


@pytest.mark.usefixtures("own_cache")
def test_members_have_the_leaders_stack(perflet, perfs, program):
    result = perflet("record", "-g", "-e", "{cpu-clock,page-faults}:Su", program("phases"))
    faults = sum(int(line.split()[1]) for line in result.stdout.splitlines())
    assert totals(perflet) == totals(perfs[0]) == totals(perfs[1])
    assert faults // 2 < totals(perflet)["page-faults"] < faults + 1000
    for reader in [perflet, *perfs]:
        text = reader("script", "-i", "perf.data").stdout
        assert re.search(r"page-faults: *\n(\t.*\n)*\t.* handle", text)


def test_a_tracepoint_is_counted_beside_a_clock(perflet, perfs, epoll_calls):
    perflet("record", "-e", f"{{cpu-clock,{ENTER}}}:S", "-F", 10000, epoll_calls, 100000)
    for reader in [perflet, *perfs]:
        events = {
            sample["event"] for sample in samples_in(reader("script", "-i", "perf.data").stdout)
        }
        assert events == {"cpu-clock", ENTER}


def test_losses_are_counted_once(perflet, epoll_calls):
    script = f"kill -STOP $PPID; {epoll_calls} 5000; kill -CONT $PPID"
    stderr = perflet("record", "-m", 1, "-e", f"{{{EXIT},{ENTER}}}:S", "sh", "-c", script).stderr
    assert re.search(r"lost \d+ of 5000 samples", stderr)
