"""--under and --weigh-by, and what counts as one function, in the commands that add samples up."""

import re

import pytest

from builds import GCC
from made_recordings import MadeRecording, small_recording
from scripts import rows_of

FLAT = ["-g", "none", "--no-children", "-s", "sym"]


def test_under_keeps_the_stacks_of_a_function(perflet):
    recording = small_recording().write()
    folded = perflet("export", "--format=folded", *recording, "--under", "parse,so*").stdout
    assert folded.splitlines() == [
        "app;main;parse 20000000",
        "app;main;parse;read 40000000",
        "pool_1;worker;sort;sort 10000000",
    ]
    report = perflet("report", *recording, *FLAT, "--under", "parse").stdout
    assert list(rows_of(report)) == ["66.67% [.] read", "33.33% [.] parse"]


def test_under_explains_a_name_that_means_nothing(perflet):
    recording = small_recording().write()
    said = perflet("report", *recording, "--under", "pars").stderr
    assert "did you mean `parse`" in said and "no samples that match" in said
    said = perflet("flamegraph", *recording, "--under", "pars", status=1).stderr
    assert "no samples that the options select" in said


def test_under_lists_what_a_name_has_matched(perflet):
    recording = MadeRecording().add("A::load", 1).add("B::load", 1).add("loads", 1).write()
    said = perflet("report", *recording, "--under", "load").stderr
    assert "has matched 2 functions:\n  A::load\n  B::load\n" in said


@pytest.mark.root
@pytest.mark.parametrize("selection", [[], ["--event=blocked-time"]])
def test_under_keeps_what_follows_a_tail_call(perflet, target, selection):
    program = target(GCC, "tail_wait.c")
    perflet("record", "--off-cpu", "-e", f"exec={program};handle%call", "--", program)
    folded = perflet("export", "--format=folded", "--under=handle", *selection).stdout
    waits = [it.rsplit(" ", 1) for it in folded.splitlines() if "nanosleep" in it]
    assert all(";main;respond;" in stack for stack, _ in waits)
    assert sum(int(weight) for _, weight in waits) >= 145_000_000

    weighed = perflet("export", "--format=folded", "--under=handle", "--weigh-by=duration").stdout
    assert int(weighed.split()[-1]) >= 150_000_000


def test_compilations_of_one_function_are_joined(perflet):
    made = MadeRecording().add("JS:~f a.js:1", 1).add("JS:*f a.js:1", 2).add("JS:*g a.js:2", 1)
    recording = made.write()
    rows = rows_of(perflet("report", *recording, *FLAT).stdout)
    assert list(rows) == ["75.00% [.] f a.js:1", "25.00% [.] g a.js:2"]
    assert len(rows_of(perflet("report", *recording, *FLAT, "--no-demangle").stdout)) == 3
    assert "JS:*f" in perflet("script", *recording).stdout


@pytest.mark.root
def test_weighing_by_a_field(perflet, server):
    probe = f"exec={server};handle_request req->len id"
    printed = perflet("record", "-g", "-e", probe, "-e", "page-faults", "--", server).stdout
    lengths = [max(0, int(it)) for it in re.findall(r"len=(\S+)", printed)]

    [line] = perflet("export", "--format=folded", "--weigh-by", "len").stdout.splitlines()
    assert line.endswith(f";handle_request {sum(lengths)}")

    options = ["-q", "--weigh-by=len", "--show-total-period", "--no-children", "-g", "none"]
    rows = perflet("report", *options, "-s", "id").stdout.split("\n")
    weights = {int(row.split()[2]): int(row.split()[1]) for row in rows if row}
    assert weights == dict(enumerate(lengths))
    assert "len, id" in perflet("report", "--weigh-by=size", status=2).stderr


@pytest.mark.root
def test_fields_stay_with_their_samples_under_a_function(perflet, server):
    events = ["-e", "page-faults", "-c", 1, "-e", f"exec={server};handle_request id"]
    perflet("record", "-g", *events, "--", server)
    options = ["--event=*probe*,page-faults", "--under=handle_request", "--distribution=id"]
    text = perflet("report", *options, "-s", "id", "--no-children", "-g", "none").stdout
    rows = re.findall(r"(?m)^ +12.50% +1 +(\d) +\d +\d +(\d)$", text)
    assert rows == [(str(id), str(id)) for id in range(8)]
