"""What a scriptlet may hold, and which samples it keeps."""

import re
import shutil
from collections import Counter
from errno import errorcode
from pathlib import Path

import pytest

from harness import CHECKOUT
from recordings import EPOLL, EVERY_OTHER, EVERY_OTHER_LEGACY, keep_all, samples_in, scriptlet

pytestmark = pytest.mark.root


def descriptors(recording):
    return [int(re.match(r"epfd: (\w+)", sample["rest"])[1], 16) for sample in recording.samples]


@pytest.mark.parametrize(
    "source", [EVERY_OTHER, pytest.param(EVERY_OTHER_LEGACY, marks=pytest.mark.guest)]
)
def test_every_other_call(record, epoll_calls, source):
    recording = record("-e", source, "--", epoll_calls, 111)
    assert recording.count_by("event") == {EPOLL: 56}
    assert descriptors(recording) == list(range(1000, 1111, 2))


@pytest.mark.parametrize("words", [4, 5, 7])
def test_legacy_map_sizes(record, epoll_calls, words):
    recording = record(
        "-v", f"--clang-opt=-DWORDS={words}", "-e", scriptlet("legacy_maps"), epoll_calls, 111
    )
    assert len(recording) == 56
    assert "map `unused`: hash, key_size 8, value_size 24, max_entries 100" in recording.stderr
    assert "map `calls`: array, key_size 4, value_size 8, max_entries 2" in recording.stderr


@pytest.mark.parametrize(
    "name, kept",
    [
        ("both_kinds_of_map", 111 // 6),
        ("empty_maps", 111),
        ("libbpf_style", 111 // 3),
        ("licensed", 111),
        ("old_headers", 56),
        pytest.param("global_subprogram", 56, marks=pytest.mark.guest),
        pytest.param("tail_call", 56, marks=pytest.mark.guest),
    ],
)
def test_forms_of_scriptlet(record, epoll_calls, name, kept):
    assert len(record("-e", scriptlet(name), epoll_calls, 111)) == kept


def test_programs_share_globals_and_subprograms(record, epoll_calls):
    recording = record("-e", scriptlet("several_programs"), epoll_calls, 111)
    assert recording.count_by("event") == {EPOLL: 3, "syscalls:sys_exit_epoll_pwait": 12}


@pytest.mark.parametrize(
    "type, value, kept",
    [("int", 2, 5), ("int", -2, 5), ("int", 0, 0), ("int", 1 << 32, 0), ("long", 1 << 32, 5)],
)
def test_any_result_but_zero_keeps(record, epoll_calls, type, value, kept):
    flags = f"-DRESULT={type} -DVALUE={value}"
    assert len(record("--clang-opt", flags, "-e", scriptlet("returns"), epoll_calls, 5)) == kept


@pytest.mark.guest
def test_signed_division_runs_or_is_explained(perflet, epoll_calls):
    result = perflet("record", "-e", scriptlet("signed_remainder"), epoll_calls, 111, status=None)
    release = tuple(map(int, Path("/proc/sys/kernel/osrelease").read_text().split(".")[:2]))
    assert ("wrote 2 samples" if release >= (6, 6) else "need Linux 6.6") in result.stderr


def test_long_switch(perflet, epoll_calls):
    result = perflet("record", "-e", scriptlet("long_switch"), epoll_calls, 111)
    assert "wrote 16 samples" in result.stderr


def test_globs(record, epoll_calls):
    recording = record(*keep_all("sys?alls:sys_*_epoll_*"), epoll_calls, 7)
    assert recording.count_by("event") == {EPOLL: 7, "syscalls:sys_exit_epoll_pwait": 7}


def test_two_scriptlets_on_one_tracepoint(record, epoll_calls):
    recording = record(
        "-e", f"{EVERY_OTHER}/name=half/,{scriptlet('libbpf_style')}/name=third/", epoll_calls, 111
    )
    assert recording.count_by("event") == {"half": 56, "third": 37}


def test_period_thins_the_kept_events(record, epoll_calls):
    recording = record("-c", 7, "-e", EVERY_OTHER, epoll_calls, 111)
    assert descriptors(recording) == list(range(1012, 1111, 14))


@pytest.mark.parametrize("flags", [["-g"], []])
def test_object_from_plain_clang(record, tool, epoll_calls, flags):
    tool("clang-22")("--target=bpf", "-O2", *flags, "-c", EVERY_OTHER_LEGACY, "-o", "plain.o")
    assert len(record("-e", "plain.o", epoll_calls, 111)) == 56


def test_compiled_object_needs_no_compiler(perflet, record, epoll_calls):
    perflet("compile", EVERY_OTHER, "-o", "filter.o")
    assert len(record("-e", "filter.o", epoll_calls, 111, env={"PATH": "/nowhere"})) == 56


@pytest.mark.parametrize("name", ["a b,c.c", "naïve {1}.bpf.c", "-dash.c", "$x#y:z.c"])
def test_awkward_files(record, epoll_calls, name):
    Path(name).write_bytes(b"\xef\xbb\xbf" + EVERY_OTHER.read_bytes().replace(b"\n", b"\r\n"))
    assert len(record("-e", name, epoll_calls, 111)) == 56


def test_dry_run_loads_but_runs_nothing(perflet):
    result = perflet("record", "--dry-run", "-v", "-e", EVERY_OTHER, "touch", "started")
    assert "map `flip`: array" in result.stderr
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "event, workload",
    [
        ("syscalls:sys_enter_openat", ["awkward_paths"]),
        ("syscalls:sys_enter_renameat2", ["awkward_paths"]),
        pytest.param("syscalls:sys_exit_openat", ["awkward_paths"], marks=pytest.mark.guest),
        ("raw_syscalls:sys_enter", ["epoll_calls", 3, "exec"]),
        pytest.param("sched:sched_process_exec", ["epoll_calls", 1], marks=pytest.mark.guest),
        ("task:task_rename", ["epoll_calls", 1]),
        ("sched:sched_process_fork", ["epoll_calls", 1, "children", 3]),
        ("sched:sched_process_exit", ["epoll_calls", 1, "children", 3]),
    ],
)
def test_kept_samples_are_the_tracepoints_own(record, perfs, program, event, workload):
    record(*keep_all(event), "-e", f"{event}/name=plain/", program(workload[0]), *workload[1:])

    for perf in perfs:
        fields = "comm,pid,tid,cpu,period,event,trace,ip,sym,dso"
        lines = [
            " ".join(line.split()) for line in perf("script", "-F", fields).stdout.splitlines()
        ]
        kept = sorted(line.replace(f" {event}: ", " ") for line in lines if f" {event}: " in line)
        plain = sorted(line.replace(" plain: ", " ") for line in lines if " plain: " in line)
        assert kept and kept == plain


def test_failed_opens_agree_with_strace(record, tool):
    Path("hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
    compiler = [shutil.which("gcc"), "-pipe", "-c", "hello.c", "-o", "/dev/null"]

    recording = record("-e", CHECKOUT / "examples/failed_opens.c", "--", *compiler)
    ours = Counter(errorcode[(1 << 64) - int(sample["rest"], 16)] for sample in recording.samples)

    tool("strace")("-f", "-Z", "-e", "trace=openat", "-o", "strace.txt", *compiler)
    assert ours == Counter(re.findall(r"= -1 (E\w+)", Path("strace.txt").read_text()))
    assert ours["ENOENT"] > 20


def test_perf_beside_a_scriptlet_sees_every_call(perflet, record, perf, epoll_calls):
    inner = [perflet.path, "record", "-e", EVERY_OTHER, "--", epoll_calls, 111]
    finished = perf.with_tracefs(
        "record", "--no-bpf-event", "-o", "outer.data", "-e", EPOLL, "--", *inner
    )
    assert len(record.read(finished)) == 56
    assert len(samples_in(perf("script", "-i", "outer.data").stdout)) == 111
