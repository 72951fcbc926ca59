"""The tables and call graphs of `perflet report`."""

import os
import pty
import re
import select
import signal
from pathlib import Path

import pytest

from builds import GCC
from made_recordings import hostile_recording, small_recording
from naming import Binary, Staged
from scripts import body_of, rows_of, samples_by

TRACEPOINTS = "sched:sched_switch,syscalls:sys_exit_read"


@pytest.fixture
def calls(target):
    """No two weights are equal, so that perf and perflet agree on the order."""
    binary = Binary(target(GCC, "stacks.c"))
    recording = Staged().map_code(binary)
    starts = {name: binary.mapped(place[0]) for name, place in binary.symbols().items() if place}
    stacks = {
        "main recurse spin": 401,
        "main recurse": 203,
        "main recurse recurse handler": 151,
        "main recurse fault": 1,
        "main work realign call_often call_briefly": 124,
        "main work spin": 70,
        "main ask_the_time realign": 8,
        "main": 30,
    }
    for stack, count in stacks.items():
        for _ in range(count):
            recording.sample(*(starts[name] + 2 for name in reversed(stack.split())))
    recording.write()


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--no-children",
        "-n --show-total-period",
        "-g none",
        "-g callee",
        "-g fractal",
        "-g fractal,10,callee --no-children",
        "-g graph,0,caller,period",
        "-g flat --no-children",
        "-g folded,count",
        "-s dso,sym --percent-limit 8",
        "-s comm",
        "-q -g none",
        "--no-children --symbols spin,handler",
        "--no-children --dsos stacks --symbols spin --percentage relative -g none",
        "-s pid,srcline --no-children",
        "--no-children -G",
        "--no-children --max-stack 2",
    ],
)
def test_text_is_perfs(perflet, new_perf, calls, options):
    ours, theirs = (tool("report", "--stdio", *options.split()) for tool in (perflet, new_perf))
    assert rows_of(ours.stdout)
    assert sections_of(ours.stdout) == sections_of(theirs.stdout)


def sections_of(report):
    """Each row with its graph. Rows of equal weight may come in any order."""
    text = "\n".join(body_of(report))
    return sorted(part.rstrip() for part in re.split(r"(?m)^(?= +[\d.]+%  )", text))


def test_events_have_tables_of_their_own(perflet):
    text = perflet("report", *small_recording().write(), "-s", "sym", "-g", "none").stdout
    clock, faults = text.split("# Samples:")[1:]
    assert "Event count (approx.): 100000000" in clock and "Event count (approx.): 7" in faults
    assert {"90.00% 0.00% [.] main", "70.00% 70.00% [.] read", "10.00% 10.00% [.] sort"} < set(
        rows_of(clock)
    )
    assert "100.00% 100.00% [.] print" in rows_of(faults)


def test_selection(perflet):
    options = [*small_recording().write(), "-s", "sym", "-g", "none", "--no-children"]
    pool = [*options, "--comms", "pool 1"]
    assert list(rows_of(perflet("report", *pool).stdout)) == ["10.00% [.] sort"]
    assert "100.00%" in perflet("report", *pool, "--percentage", "relative").stdout
    assert perflet("report", "-q", *pool).stdout.startswith("    10.00%  [.] sort\n")
    assert list(rows_of(perflet("report", *options, "--event", "page-faults").stdout)) == [
        "100.00% [.] print"
    ]
    result = perflet("report", *options, "--pid", 1)
    assert result.stdout == "" and "no samples that match" in result.stderr


def test_names_stay_text(perflet):
    options = hostile_recording().write()
    for command in ["report"], ["report", "-g", "folded"], ["script"]:
        text = perflet(*command, *options, text=False).stdout
        assert not re.search(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2\x9b", text)
        assert rb"a b;c\x0ad 7" in text
    assert all(sample["comm"] == "a b;c\nd 7</b>" for sample in samples_by(perflet, *options))


@pytest.fixture
def tracepoints(new_perf):
    command = ["sh", "-c", "sleep 0.01; head -c 100000 /dev/zero | dd bs=999 of=/dev/null; cat ."]
    options = ["-q", "--no-bpf-event", "-m", "8M", "-e", TRACEPOINTS, "-o", "perf.data"]
    new_perf("record", *options, *command, status=1)


@pytest.mark.root
@pytest.mark.parametrize(
    "keys",
    [
        [],
        ["-s", "comm,cpu"],
        ["-s", "comm,cpu,sym", "--comms", "dd"],
        ["-s", "prev_state,sched_switch.next_prio,comm"],
    ],
)
def test_tracepoints_are_perfs(perflet, new_perf, tracepoints, keys):
    ours, theirs = (tool("report", "--stdio", *keys).stdout for tool in (perflet, new_perf))
    assert rows_of(ours) and rows_of(ours) == rows_of(theirs)


@pytest.mark.root
def test_distribution(perflet, tracepoints):
    samples = samples_by(perflet, "--event", "syscalls:*")
    text = perflet("report", "-s", "comm", "--distribution", "ret").stdout
    switches, reads = text.split("# Samples:")[1:]
    assert "Median" not in switches

    for name in "dd", "cat":
        values = sorted(sample["fields"]["ret"] for sample in samples if sample["comm"] == name)
        ranks = [values[-(-len(values) * percent // 100) - 1] for percent in (50, 99, 100)]
        assert re.search(rf"%( +)(?:{' +'.join(map(str, [len(values), *ranks]))}) +{name}\n", reads)
    assert min(values) < 0


def test_distribution_counts_children(perflet):
    options = small_recording().write()
    rows = rows_of(
        perflet("report", *options, "-s", "sym", "-g", "none", "--distribution", "period").stdout
    )
    assert any(row.endswith("% 70 1000000 3000000 3000000 [.] main") for row in rows)


@pytest.mark.root
def test_mistakes(perflet, tracepoints):
    assert "did you mean `prev_state`" in perflet("report", "-s", "prev_stat", status=2).stderr
    assert "did you mean `ret`" in perflet("report", "--distribution", "rett", status=2).stderr
    assert "not a number" in perflet("report", "--distribution", "prev_comm", status=1).stderr
    assert "nothing of a call graph" in perflet("report", "-g", "grph", status=2).stderr
    assert "not a percentage" in perflet("report", "--percent-limit", "x", status=2).stderr


def on_terminal(perflet, *arguments, **env):
    ours, theirs = pty.openpty()
    perflet(*arguments, stdout=theirs, env=env)
    text = os.read(ours, 1 << 16) if select.select([ours], [], [], 0.2)[0] else b""
    for end in ours, theirs:
        os.close(end)
    return text.decode()


def test_a_terminal_gets_colour_and_a_pager(perflet, calls):
    command = ["report", "-g", "none"]
    assert on_terminal(perflet, *command, PAGER="cat > paged") == ""
    assert "\x1b[31m 100.00%\x1b[m" in Path("paged").read_text()
    assert "\x1b[31m" in on_terminal(perflet, *command, "--no-pager", PAGER="false")

    plain = on_terminal(perflet, *command, PAGER="no-such-pager", NO_COLOR="1")
    assert plain.replace("\r", "") == perflet(*command).stdout


@pytest.mark.parametrize("command", ["report", "script"])
def test_a_closed_pipe_ends_quietly(perflet, calls, command):
    reading, writing = os.pipe()
    os.close(reading)
    assert perflet(command, stdout=writing, status=-signal.SIGPIPE).stderr == ""
    os.close(writing)
