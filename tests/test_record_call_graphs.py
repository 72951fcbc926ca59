"""`perflet record --call-graph`, as both perfs read it."""

import pytest

from builds import GCC
from perf_data import SAMPLE, PerfData
from recordings import keep_all

RECORD = ["record", "-e", "cpu-clock:u", "-F", 200, "--call-graph"]


def stacks_by(perf):
    script = perf("script", "-F", "ip,sym", "--no-inline")
    assert script.stderr == ""
    samples = [sample.strip() for sample in script.stdout.split("\n\n")]
    return [[line.split()[1] for line in sample.splitlines()] for sample in samples if sample]


def assert_callers(perf, function, *callers):
    stacks = [stack for stack in stacks_by(perf) if stack[0] == function]
    assert stacks
    # A sample in a prologue has no frame of its own yet.
    assert sum(stack[1 : 1 + len(callers)] != list(callers) for stack in stacks) <= 1


@pytest.mark.parametrize(
    "compiler, method", [(f"{GCC} -fno-omit-frame-pointer", "fp"), (GCC, "dwarf,16384")]
)
def test_perf_finds_the_callers(perflet, perfs, target, compiler, method):
    perflet(*RECORD, method, target(compiler, "call_shares.c"), 100)
    for perf in perfs:
        assert_callers(perf, "heavy", "main", "__libc_start_call_main")


@pytest.mark.parametrize("more", [[], ["-e", "task-clock:u"]])
def test_only_the_filled_part_of_a_copy_is_kept(perflet, perfs, target, more):
    perflet(*RECORD, "dwarf,65528", *more, target(GCC, "call_shares.c"), 100)
    samples = [record for _, type, record in PerfData.read("perf.data").records if type == SAMPLE]
    assert max(map(len, samples)) < 60_000
    for perf in perfs:
        assert_callers(perf, "heavy", "main", "__libc_start_call_main")


def test_perf_unwinds_a_process_that_was_running(perflet, perfs, target, tool):
    process = tool(target(GCC, "call_shares.c")).start(60_000)
    process.wait_for("ready")
    perflet(*RECORD, "dwarf,16384", "-p", process.pid, "sleep", 0.3)
    for perf in perfs:
        assert_callers(perf, "heavy", "main", "__libc_start_call_main")


@pytest.mark.root
def test_samples_of_scriptlets_and_probes_have_stacks(perflet, perfs, target):
    program = target(GCC, "call_shares.c")
    events = [*keep_all("syscalls:sys_enter_exit_group"), "-e", f"exec={program};light"]
    perflet("record", "--call-graph", "dwarf", *events, program, 1)
    for perf in perfs:
        light, exit = stacks_by(perf)
        assert "__libc_start_call_main" in exit and light[:2] == ["light", "main"]
    assert "error_code: 0x00000000" in perflet("script").stdout


@pytest.mark.parametrize(
    "method, status, message",
    [
        ("frames", 2, "is not fp, dwarf"),
        ("dwarf,0", 2, "not a positive number"),
        ("dwarf,65529", 2, "at most 65528"),
        ("lbr", 1, "needs a hardware event"),
    ],
)
def test_refusals(refusal, method, status, message):
    assert message in refusal("-e", "cpu-clock", "--call-graph", method, status=status)
