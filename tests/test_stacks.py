"""Unwinding, on programs whose stacks are known, and `inject --convert-callchain`."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest

from builds import CLANG, GCC, LLD
from naming import Binary, Staged
from perf_data import CONTEXTS, SAMPLE, USER, PerfData, manifest
from scripts import CUT, names_by, samples_by, stacks_in

START = ["main", "__libc_start_call_main", "__libc_start_main", "_start"]
BUILDS = [GCC, f"{CLANG} {LLD}", f"{GCC} -fuse-ld=mold -no-pie", f"{GCC} -static"]


@pytest.fixture
def record(new_perf):
    def run(*command, method="dwarf,32768", event="cpu-clock:u"):
        rate = ["-F", 999] if "clock" in event else ["-m", "32M"]
        options = ["-q", "--no-bpf-event", "-e", event, *rate, "--call-graph", method]
        new_perf("record", *options, "-o", "perf.data", *command)

    return run


def stacks_through(perflet, function):
    """What is above `function`, in every sample that is in it or in what it calls."""
    stacks = names_by(perflet)
    plain = [[re.sub("(_impl)?(@.*)?$", "", name) for name in stack] for stack in stacks]
    found = [tuple(stack[stack.index(function) + 1 :]) for stack in plain if function in stack]
    assert len(found) > max(20, 0.8 * len(stacks))
    return [list(stack) for stack in set(found)]


@pytest.mark.parametrize("compiler", BUILDS)
@pytest.mark.parametrize(
    "case, function, callers",
    [
        ("recursion", "spin", ["recurse"] * 60),
        ("signal", "handler", ["__restore_rt", "fault"]),
        ("vdso", "ask_the_time", []),
        ("calls", "call_often", []),
        ("realigned", "spin", ["realign"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_stack_is_whole(perflet, record, target, compiler, case, function, callers):
    record(target(compiler, "stacks.c"), case)
    assert stacks_through(perflet, function) == [callers + START]
    samples = samples_by(perflet)
    assert sum("[truncated]" in sample["names"] for sample in samples) <= 1


def test_a_thread_starts_at_clone(perflet, record, target):
    record(target(GCC, "stacks.c"), "thread")
    ((*callers, root),) = stacks_through(perflet, "spin")
    assert callers == ["work", "start_thread"] and "clone" in root


def test_samples_in_the_vdso_are_named(perflet, record, target):
    record(target(GCC, "stacks.c"), "vdso")
    inside = [s for s in samples_by(perflet, "--no-inline") if s["stack"][0].get("dso") == "[vdso]"]
    assert len(inside) > 20
    assert sum(sample["names"][0] != "[unknown]" for sample in inside) > 0.9 * len(inside)


def test_rules_for_debuggers_are_found_in_a_separate_file(perflet, record, target, tool):
    shutil.copy(target(f"{GCC} -fno-asynchronous-unwind-tables", "stacks.c"), "stacks")
    tool("objcopy")("--only-keep-debug", "--compress-debug-sections", "stacks", "stacks.debug")
    tool("objcopy")("--strip-all", "--add-gnu-debuglink=stacks.debug", "stacks")
    record("-N", "./stacks", "recursion")
    assert stacks_through(perflet, "spin") == [["recurse"] * 60 + START]


def test_code_without_rules_is_followed_by_its_frame_pointers(perflet, record, target):
    flags = "-fno-asynchronous-unwind-tables -fno-omit-frame-pointer -O0"
    record(target(f"gcc {flags}", "stacks.c"), "recursion")
    assert ["recurse"] * 60 + START in stacks_through(perflet, "spin")


def test_the_stubs_of_python_are_passed(perflet, record, target):
    record(target(GCC, "python_stubs.c"))
    assert stacks_through(perflet, "evaluate") == [["[unknown]", "evaluate"] * 3 + START]


def test_go_gets_no_callers_from_beyond_a_switch_of_stacks(perflet, record, target):
    record(target("go build", "garbage.go"))
    stacks = names_by(perflet)
    assert (
        sum(stack[-3:] == ["main.main", "runtime.main", "runtime.goexit.abi0"] for stack in stacks)
        > 5
    )

    switched = [stack for stack in stacks if "runtime.systemstack.abi0" in stack]
    assert switched and not any("runtime.newproc.abi0" in stack for stack in switched)
    assert "record with --call-graph fp" in perflet("report").stderr


@pytest.mark.root
def test_the_system_call_that_starts_a_thread(perflet, record, target):
    record(target(GCC, "stacks.c"), "thread", event="syscalls:sys_enter_clone*")
    (sample,) = samples_by(perflet, "--no-inline")
    assert "main" in sample["names"] and sample["names"][-1] == "_start"


def test_code_with_neither_is_blamed(perflet, record, target):
    program = target("gcc -O2 -fno-asynchronous-unwind-tables", "stacks.c")
    record(program, "recursion")
    assert stacks_through(perflet, "spin") == [["[truncated]"]]
    note = perflet("script").stderr
    assert f"have stacks that stop in {program}, which has neither" in note
    assert "-fasynchronous-unwind-tables" in note


def test_a_stack_deeper_than_its_copy_is_marked(perflet, new_perf, record, target):
    record(target(GCC, "stacks.c"), "recursion", method="dwarf,4096")
    for stack in stacks_through(perflet, "spin"):
        assert set(stack[:-1]) == {"recurse"} and stack[-1] == "[truncated]"
    assert re.search(r"\d\d\.\d% have stacks that are deeper than", perflet("report").stderr)
    assert "[truncated]" in perflet("export", "--format", "folded", "-o", "-").stdout
    assert "[truncated]" not in new_perf("script", "--no-inline").stdout


def test_a_program_that_was_rebuilt_gives_no_stack_of_the_new_build(perflet, record, target):
    shutil.copy(target(GCC, "stacks.c"), "stacks")
    record("-N", "./stacks", "recursion")
    shutil.copy(target(CLANG, "stacks.c"), "stacks")
    assert not any("recurse" in sample["names"] for sample in samples_by(perflet))
    assert "another build" in perflet("script").stderr


@pytest.mark.root
def test_kernel_frames_come_before_the_users(perflet, record, target):
    record(target(GCC, "stacks.c"), "thread", event="raw_syscalls:sys_enter")
    calls = [s["names"] for s in samples_by(perflet, "--no-inline") if "spin" in s["names"]]
    assert calls and all("do_syscall_64" in names and "clock" in names for names in calls)
    assert all(names[-3:-1] == ["work", "start_thread"] for names in calls)


def test_broken_chains_of_frame_pointers_are_explained(perflet, record, target):
    program = target(GCC, "stacks.c")
    record(program, "recursion", method="fp")
    assert f"stop in {program}, which keeps no frame pointer" in perflet("report").stderr

    record(target("gcc -O0", "stacks.c"), "recursion", method="fp")
    assert str(program.name) + "," not in perflet("report").stderr


def test_perf_loses_frames_that_are_there(perflet, new_perf, record, target):
    record(target(f"{GCC} -static", "stacks.c"), "signal")
    assert stacks_through(perflet, "handler") == [["__restore_rt", "fault", *START]]
    assert "_start+" not in new_perf("script", "--no-inline").stdout


def test_lbr_call_stacks(perflet, new_perf, target):
    binary = Binary(target(GCC, "stacks.c"))
    spin, work, main = (binary.mapped(binary.symbols()[n][0]) for n in ("spin", "work", "main"))
    staged = Staged().map_code(binary)
    attribute = bytearray(staged.data.attributes[0])
    branch_stack, user_calls = 1 << 11, 1 | 1 << 11
    struct.pack_into("<Q", attribute, 24, 0x127 | branch_stack)
    struct.pack_into("<Q", attribute, 72, user_calls)
    staged.data.attributes = [bytes(attribute)]

    chain = [2, CONTEXTS[USER], spin + 9]
    calls = [2, work + 4, spin, 0, main + 8, work, 0]
    start = struct.pack("<QiiQQ", spin + 9, staged.pid, staged.pid, 1, 1)
    staged.data.add(SAMPLE, start + struct.pack("<10Q", *chain, *calls))
    staged.write()

    ((_, ours),), ((_, theirs),) = (stacks_in(t("script").stdout) for t in (perflet, new_perf))
    assert [frame.symbol for frame in ours] == ["spin", "work", "main"]
    assert ours[1:] == theirs[1:]
    assert (ours[0].offset, theirs[0].offset) == ("9", "0")


def test_conversion_keeps_the_stacks_and_drops_the_copies(perflet, perfs, record, target):
    secret = "open-sesame-4711"
    # A copy ends at an untouched page, which a randomly placed stack can have below its variables.
    fixed_stack = ["setarch", "--addr-no-randomize", target(GCC, "stacks.c"), "realigned"]
    record("env", f"SECRET={secret}", *fixed_stack, event="cpu-clock")
    perflet("inject", "--convert-callchain", "-i", "perf.data", "-o", "plain.data")

    before, after = (PerfData.read(name) for name in ("perf.data", "plain.data"))
    assert secret.encode() in b"".join(before.body)
    assert secret.encode() not in b"".join(after.body)
    assert len(before.body) == len(after.body)
    assert os.path.getsize("plain.data") < os.path.getsize("perf.data") / 10
    assert perflet("script", "-i", "plain.data").stdout == perflet("script").stdout

    ours = stacks_in(perflet("script", "--no-inline").stdout)
    for perf in perfs:
        result = perf("script", "-i", "plain.data", "--no-inline")
        assert result.stderr == "" and len(stacks_in(result.stdout)) == len(ours)
        for (_, our), (_, their) in zip(ours, stacks_in(result.stdout)):
            if "spin" in [frame.symbol for frame in our]:
                assert [f.symbol for f in our][-6:] == [f.symbol for f in their][-6:]


def test_conversion_marks_cut_stacks_and_goes_through_pipes(perflet, record, target):
    record("-z", target(GCC, "stacks.c"), "recursion", method="dwarf,4096")
    result = perflet(
        "inject", "--convert-callchain", "-i", "perf.data", "--comms", "stacks", text=False
    )
    assert "deeper than the part that was copied" in result.stderr

    text = perflet("script", "-i", "-", input=result.stdout, text=False).stdout.decode()
    assert text == perflet("script", "--comms", "stacks").stdout
    assert sum(frames[-1].address == CUT for _, frames in stacks_in(text)) > 20


def test_conversion_of_the_corpus_keeps_all_else(perflet, corpus):
    paths = [corpus / row["path"] for row in manifest(corpus) if "stack_user" in row["traits"]]
    assert len(paths) > 4
    for path in paths:
        perflet("inject", "--convert-callchain", "-f", "-i", path, "-o", "plain.data")
        before, after = (perflet("script", "--json", "-f", "-i", it) for it in (path, "plain.data"))
        assert before.stdout == after.stdout, path
        Path("plain.data").unlink()
