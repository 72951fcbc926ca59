"""Generated code: named from jitdumps directly, and written for perf by `inject --jit`."""

import os
import re
import shutil
from pathlib import Path

import pytest

from builds import GCC, TARGETS
from perf_data import TIME_CONV, PerfData
from scripts import names_by, samples_by, symbols_in

MONOTONIC = ["-k", "monotonic"]
TRUTH = {("first", "first", 10), ("second", "second", 20), ("moved", "second", 20)}


@pytest.fixture
def record(new_perf):
    options = ["-q", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 999, "-o", "perf.data"]
    return lambda *arguments: new_perf("record", *options, *arguments)


@pytest.fixture
def runtime(target):
    return target(GCC, "tiny_jit.c")


def generated(perflet, *options):
    """The thread's name, the function and the line, of the samples in generated code."""
    frames = [(s["comm"], s["stack"][0]) for s in samples_by(perflet, "-F", "+srcline", *options)]
    return {
        (name, frame.get("symbol"), frame.get("line"))
        for name, frame in frames
        if re.search(r"/(jit|jitted|perf)-\d", frame.get("dso", "")) and frame.get("offset") != 0
    }


def the_dump():
    (dump,) = Path().glob("jit-*.dump")
    return dump


def test_a_reused_address_is_resolved_by_time(perflet, record, runtime):
    record(*MONOTONIC, runtime, "monotonic", 100_000)
    assert generated(perflet) == TRUTH
    assert "clock" not in perflet("script").stderr


@pytest.mark.parametrize("clock", [[], ["-k", "realtime"]], ids=["perfs", "realtime"])
def test_another_clock_is_converted_and_explained(perflet, record, runtime, clock):
    record(*clock, runtime, "monotonic", 0)
    assert generated(perflet) == TRUTH
    assert "record with -k monotonic" in perflet("script").stderr


def test_cycles_are_converted_or_explained(perflet, record, runtime):
    record(runtime, "cycles", 0)
    if PerfData.read("perf.data").count(TIME_CONV):
        assert generated(perflet) == TRUTH
    else:
        assert "another clock" in perflet("script").stderr


def test_generated_code_is_unwound_by_its_rules(perflet, record, runtime):
    record(*MONOTONIC, "--call-graph", "dwarf", runtime, "monotonic", 0)
    stacks = names_by(perflet)
    inside = [stack for stack in stacks if stack[0] in ("first", "second")]
    assert len(inside) > 50 and {(*stack[1:3], stack[-1]) for stack in inside} == {
        ("run", "main", "_start")
    }


def test_a_dump_that_is_missing_or_cut_or_moved(perflet, record, runtime):
    record(*MONOTONIC, runtime, "monotonic", 10)
    dump = the_dump()
    os.truncate(dump, dump.stat().st_size - 5)
    assert generated(perflet) == TRUTH
    whole = dump.read_bytes()
    os.truncate(dump, 100)
    assert f"{dump}, but that is cut short" in perflet("report").stderr
    dump.write_bytes(whole)

    os.mkdir("elsewhere")
    dump.rename("elsewhere" / dump)
    assert f"{dump}, but that is not here" in perflet("report").stderr
    shutil.copy("perf.data", "elsewhere")
    assert generated(perflet, "-i", "elsewhere/perf.data") == TRUTH


def test_the_dump_of_another_run_is_not_used(perflet, record, runtime, tool):
    tool(runtime)("monotonic", 0)
    the_dump().rename("earlier")
    record(*MONOTONIC, runtime, "monotonic", 0)
    Path("earlier").rename(the_dump())
    assert {symbol for _, symbol, _ in generated(perflet)} == {None}
    assert "is now of another run" in perflet("script").stderr


def test_injection_writes_only_what_was_sampled(perflet, perfs, record, runtime, tool):
    record(*MONOTONIC, runtime, "monotonic", 100_000)
    perflet("inject", "--jit", "-i", "perf.data", "-o", "out.data")
    the_dump().unlink()

    (image,) = Path("out.data.jit").iterdir()
    assert tool("nm")("-j", image).stdout.split() == ["first", "second"]
    assert tool("readelf")("-a", "-w", image).stderr == ""
    assert set(PerfData.read("perf.data").body) < set(PerfData.read("out.data").body)

    assert generated(perflet, "-i", "out.data") == TRUTH
    assert "dump" not in perflet("script", "-i", "out.data").stderr
    for perf in perfs:
        result = perf("script", "-i", "out.data", "-F", "comm,ip,sym,dso,srcline")
        found = re.findall(
            r"(\w+) +\w+ (\w+) \(\S+/jitted-\d+.so\)\n +loop.toy:(\d\d)", result.stdout
        )
        assert {(name, symbol, int(line)) for name, symbol, line in found} == TRUTH
        assert result.stderr == ""


def test_perf_unwinds_what_was_injected(perflet, new_perf, record, runtime):
    record(*MONOTONIC, "--call-graph", "dwarf", runtime, "monotonic", 0)
    for more in [], ["--convert-callchain"]:
        perflet("inject", "--jit", *more, "-i", "perf.data", "-o", "out.data")
        text = new_perf("script", "-i", "out.data", "--no-inline", "--comms", "first").stdout
        stacks = [stack[:3] for stack in symbols_in(text)]
        assert stacks.count(["first", "run", "main"]) > 0.8 * len(stacks)


def test_injection_into_a_pipe(perflet, new_perf, record, runtime):
    record(*MONOTONIC, runtime, "monotonic", 0)
    stream = perflet("inject", "--jit", "-i", "perf.data", text=False).stdout
    text = new_perf("script", "-i", "-", "-F", "comm,ip,sym", input=stream, text=False).stdout
    assert re.search(rb"moved +\w+ second", text) and re.search(rb"first +\w+ first", text)


def test_injection_does_not_follow_a_link(perflet, record, runtime):
    record(*MONOTONIC, runtime, "monotonic", 0)
    os.mkdir("other")
    os.symlink("other", "out.data.jit")
    result = perflet("inject", "--jit", "-i", "perf.data", "-o", "out.data", status=1)
    assert "is not a folder of yours" in result.stderr
    assert not os.listdir("other") and not Path("out.data").exists()


@pytest.mark.parametrize("method", ["fp", "dwarf,32768"])
def test_node(perflet, new_perf, record, method):
    node = ["node", "--perf-prof", "--interpreted-frames-native-stack"]
    record(*MONOTONIC, "--call-graph", method, *node, TARGETS / "hot_functions.js", 10)
    samples = samples_by(perflet, "--no-inline", "-F", "+srcline")
    hot = [sample for sample in samples if "*work_" in sample["names"][0]]
    assert len(hot) > 20
    assert sum(
        "main" in s["names"] or "node::Start(int, char**)" in s["names"] for s in hot
    ) > 0.9 * len(hot)

    # The loop is on the fifth and sixth lines of what `new Function` compiles.
    assert sum(sample["stack"][0].get("line") in (5, 6) for sample in hot) > 0.9 * len(hot)

    perflet("inject", "--jit", "-i", "perf.data", "-o", "ours.data")
    new_perf("inject", "--jit", "-i", "perf.data", "-o", "theirs.data")
    fields = ["-G", "-F", "tid,time,ip,sym,symoff"]
    ours, theirs = (new_perf("script", "-i", f"{who}.data", *fields) for who in ("ours", "theirs"))
    assert ours.stdout == theirs.stdout
