"""Scriptlets on sampling events, and the example that profiles the inside of a function."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import CHECKOUT
from recordings import define, scriptlet
from scripts import samples_by

pytestmark = [pytest.mark.root, pytest.mark.usefixtures("own_cache")]

SPECIAL = {"in_special", "after_recursion"}
INSIDE = SPECIAL | {"in_plain", "before_failure"}
FAULTS = "page-faults/period=1/u"


def every_other(event):
    return [*define("EVENT", event), "-e", scriptlet("sample_every_other")]


@pytest.fixture
def phases(program):
    return program("phases")


@pytest.fixture
def inside(phases):
    """Writes a scriptlet that sets the example's macros, as its comment shows."""

    def write(event=None, kind=None):
        macros = {"POINT": f'"exec={phases};handle"'}
        if event:
            macros["EVENT"] = f'"{event}"'
        if kind:
            macros |= {"ARGUMENTS": '"kind"', "WHEN": f"(perflet_arg(kind) == {kind})"}
        lines = [f"#define {name} {value}" for name, value in macros.items()]
        lines.append(f'#include "{CHECKOUT}/examples/profile_inside.c"\n')
        Path("inside.c").write_text("\n".join(lines))
        return "inside.c"

    return write


def true_faults(stdout, names):
    rows = map(str.split, stdout.splitlines())
    return {name: int(count) for name, count in rows if name in names}


def samples_in_jobs(perflet):
    names = perflet("script", "-G", "--no-inline", "-F", "ip,sym").stdout.split()
    return Counter(name for name in names if name in INSIDE | {"outside"})


@pytest.mark.guest
def test_the_example_keeps_just_what_is_inside(perflet, inside, phases):
    """Through recursion, a longjmp, a second thread and a child."""
    stdout = perflet("record", "-e", inside(FAULTS), phases).stdout
    assert samples_in_jobs(perflet) == true_faults(stdout, INSIDE)


def test_the_example_picks_calls_of_a_running_process(perflet, tool, inside, phases):
    perflet("compile", inside(FAULTS, kind=2), "-o", "inside.o")
    process = tool(phases).start("wait", stdin=subprocess.PIPE)
    process.wait_for("ready")
    recorder = perflet.start("record", "-e", "inside.o", "-p", process.pid)
    recorder.wait_for("recording")
    stdout = process.finish(input="\n").stdout
    recorder.finish()
    assert samples_in_jobs(perflet) == true_faults(stdout, SPECIAL)


def test_the_profile_is_read_like_any_other(perflet, perfs, inside, phases):
    perflet("record", "-g", "-F", 2000, "-e", inside(kind=2), phases)
    samples = samples_by(perflet)
    assert {(sample["event"], sample["period"]) for sample in samples} == {("cpu-clock", 500000)}
    assert {name for sample in samples for name in sample["names"]} & INSIDE == SPECIAL
    assert sum("handle" in sample["names"] for sample in samples) > 0.9 * len(samples)

    for reader in [perflet, *perfs]:
        report = reader("report", "-i", "perf.data", "--stdio").stdout
        assert re.findall(r"(?m)^# Samples: .* of event '(.*)'", report) == ["cpu-clock"]
    assert "perf_bpf_probe" not in perflet("flamegraph", "-o", "graph.svg").stderr
    assert "in_special" in Path("graph.svg").read_text()


@pytest.mark.guest
def test_only_this_recording_loses_what_is_dropped(perflet, phases):
    perflet("record", *every_other(FAULTS), "-e", "page-faults/period=1,name=all/u", phases)
    counts = Counter(perflet("script", "-F", "event").stdout.split())
    assert counts["all:"] > 300 and counts[f"{FAULTS}:"] == counts["all:"] // 2


@pytest.mark.parametrize(
    "event, terms, options, expected",
    [
        ("cpu-clock", "", ["-c", 300000], ("cpu-clock", "300000")),
        ("cpu-clock:u", "/freq=2000/", ["-c", 7], ("cpu-clock:u", "500000")),
        ("cpu-clock/period=400000/", "/period=7,name=mine/", [], ("mine", "400000")),
        ("software/config=0/", "", [], ("software/config=0/", "250000")),
    ],
)
def test_rates_and_names(record, program, event, terms, options, expected):
    *flags, source = every_other(event)
    recording = record(*flags, f"{source}{terms}", *options, program("spin"), 30)
    assert {sample.group("event", "period") for sample in recording.samples} == {expected}


def test_a_tail_call_decides_by_the_address(perflet, phases):
    stdout = perflet("record", "-d", "-e", scriptlet("sample_tail_call"), phases).stdout
    assert all(a.endswith("000") for a in perflet("script", "-F", "addr").stdout.split())
    assert samples_in_jobs(perflet) == true_faults(stdout, INSIDE | {"outside"})


@pytest.mark.parametrize(
    "event, phrase",
    [
        ("cpu-clok", "did you mean `cpu-clock`"),
        ("sched:sched_switch", "takes a hardware or software event"),
        ("bpf-output", "takes no samples of its own"),
    ],
)
def test_mistakes_name_the_scriptlet(refusal, event, phrase):
    stderr = refusal(*every_other(event))
    assert phrase in stderr and "sample_every_other.c" in stderr
