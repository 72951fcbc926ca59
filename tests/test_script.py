"""`perflet script`, compared with perf 6.12's."""

import os
import re
import shutil
from itertools import zip_longest
from pathlib import Path

import pytest

from builds import GCC, line_of
from made_recordings import PID, small_recording
from perf_data import manifest
from scripts import CUT, samples_by, stacks_in

BUSY = [
    "sh",
    "-c",
    "ls -R /usr/include > /dev/null; sleep 0.01; cat /missing 2> /dev/null; echo hi",
]
RECORD = ["record", "-q", "--no-bpf-event"]
TRACEPOINTS = ",".join(
    [
        "sched:sched_switch",
        "sched:sched_wakeup",
        "sched:sched_process_exec",
        "sched:sched_process_fork",
        "syscalls:sys_enter_openat",
        "syscalls:sys_exit_openat",
        "raw_syscalls:sys_enter",
        "kmem:mm_page_alloc",
        "kmem:kmalloc",
        "timer:hrtimer_start",
        "signal:signal_generate",
    ]
)

# Debian's perf 6.1 ships the plugins that libtraceevent has in a package of its own.
PLUGINS = {"TRACEEVENT_PLUGIN_DIR": "/usr/lib/traceevent/plugins"}


@pytest.fixture
def record(new_perf):
    """Tracepoints, which only root records, can overflow perf's default rings."""
    rings = ["-m", "16M"] if os.geteuid() == 0 else []
    return lambda *args: new_perf(*RECORD, *rings, "-o", "perf.data", *args)


@pytest.fixture
def assert_same(perflet, new_perf):
    def compare(*args, **options):
        ours = perflet("script", "-q", "-i", "perf.data", *args, **options)
        theirs = new_perf("script", "-i", "perf.data", "--no-inline", *args, **options)
        assert without_starts(ours.stdout, theirs.stdout) == theirs.stdout.split("\n")
        assert ours.stdout and not ours.stderr
        return ours.stdout

    return compare


def without_starts(ours, theirs):
    """Our lines, but perf's where it takes the call that ends a function for the next's start."""
    ours = re.sub(r"\tf{16} \[truncated\].*\n", "", ours)
    pairs = zip_longest(ours.split("\n"), theirs.split("\n"), fillvalue="")
    is_such = re.compile(r"\t.*(\+0x0 |\[unknown\] \(/)").match
    return [their if is_such(their) and our[:17] == their[:17] else our for our, their in pairs]


@pytest.mark.root
@pytest.mark.parametrize(
    "options",
    [
        ["-e", "cpu-clock"],
        ["-e", "cpu-clock", "-g", "--sample-cpu"],
        ["-e", "cpu-clock", "-z"],
        ["-e", "cpu-clock", "--threads"],
        ["-e", "{cpu-clock,page-faults}:S"],
        ["-e", TRACEPOINTS],
        ["-e", "sched:sched_switch", "-g"],
    ],
    ids=["clock", "stacks", "compressed", "directory", "group", "tracepoints", "tracepoint-stacks"],
)
def test_default_fields_are_perfs(record, assert_same, new_perf, options):
    # Without frame pointers a chain can end in a word that looks like an unknown context marker.
    # perf then prints no frames at all, so such a recording is no reference.
    for _ in range(10):
        record(*options, "--", *BUSY)
        if "-g" not in options or not re.search(r"^\S.*\n\n", new_perf("script").stdout, re.M):
            break
    assert_same()


@pytest.mark.root
@pytest.mark.parametrize(
    "options",
    [
        ["--ns"],
        ["--header"],
        ["-F", "pid,tid,time,event"],
        ["-F", "comm,period,ip,dso"],
        ["-F", "+pid,-period"],
        ["-F", "addr,data_src"],
        ["-F", "+addr,+dsoff,+misc"],
        ["-F", "sw:tid,ip,sym"],
        ["-F", "time,tod,ip,uregs,iregs,data_page_size,code_page_size,cgroup"],
        ["--reltime"],
        ["--deltatime"],
        ["--time", "10%/1,20%/3"],
        ["--time", "0%-10%,50%-60%"],
        ["--show-task-events", "--show-mmap-events", "-F", "+misc"],
        ["--show-switch-events", "--show-namespace-events", "--show-cgroup-events"],
        ["--show-round-events", "--show-lost-events"],
    ],
    ids=" ".join,
)
def test_options_mean_what_perfs_do(record, assert_same, options):
    fields = ["-d", "-I", "--user-regs", "--data-page-size", "--code-page-size", "--all-cgroups"]
    records = ["--switch-events", "--namespaces", "-k", "monotonic"]
    record("-e", "page-faults:u", "-c", "1", *fields, *records, "--", "sh", "-c", "sleep 0.01; :")
    assert_same(*options)


@pytest.mark.root
def test_format_that_libtraceevent_cannot_parse_is_printed_quietly(record, assert_same):
    record("-e", "syscalls:sys_enter_write", "--", "echo", "hello")
    assert "sys_enter_write" in assert_same()


@pytest.mark.root
def test_plugins_of_libtraceevent_are_used(record, assert_same):
    record("-e", "sched:sched_switch", "--", "sleep", "0.01")
    assert re.search(r"sleep:\d+ \[120\] S ==> ", assert_same(env=PLUGINS))


@pytest.mark.root
def test_tracepoints_are_read_from_a_pipe(perflet, new_perf):
    stream = new_perf(*RECORD, "-e", TRACEPOINTS, "-o", "-", "--", "true", text=False).stdout

    ours, theirs = (
        tool("script", "-i", "-", input=stream, text=False).stdout for tool in (perflet, new_perf)
    )
    # From a pipe, perf does not name the addresses in a tracepoint's text.
    assert re.search(rb"call_site=[a-z_]", ours)
    ours, theirs = (re.sub(rb"(call_site|function)=\S+", b"", text) for text in (ours, theirs))
    assert b"sched_process_exec: filename=" in ours
    assert ours == theirs


@pytest.mark.root
def test_names_cannot_drive_a_terminal(perflet, record):
    name = "./\x1b[2J\x9b\r"
    shutil.copy("/bin/true", name)
    record("-e", "sched:sched_process_exec,page-faults/period=1/", "--", name)

    text = perflet("script", "--header", text=False).stdout.decode()
    assert r"filename=./\x1b[2J\xc2\x9b\x0d" in text
    assert not re.search("[\x1b\x9b\r]", text)


@pytest.mark.root
def test_cut_recording_gives_its_whole_samples(perflet, record):
    record("-e", "page-faults", "-c", "1", "--", *BUSY)
    whole = perflet("script", "-F", "tid,time,ip").stdout.splitlines()
    start, size = re.findall(r"data \w+ +: (\d+)", perflet("script", "--header-only").stdout)
    os.truncate("perf.data", int(start) + int(size) * 3 // 4)

    result = perflet("script", "-F", "tid,time,ip")
    assert set() < set(result.stdout.splitlines()) < set(whole)
    assert "perf.data is cut short" in result.stderr


@pytest.mark.root
def test_failure_to_write_is_an_error(perflet, record):
    record("-e", "page-faults", "--", "true")
    with open("/dev/full", "w") as full:
        assert "cannot write standard output" in perflet("script", stdout=full, status=1).stderr


def test_corpus_samples_are_perfs(perflet, new_perf, corpus):
    def lines_of(result):
        """Without the frame that marks a cut stack."""
        return result.stdout.replace(f"\t{CUT:x}\n\n", "\n").split("\n")

    compared = 0
    for row in manifest(corpus):
        path, samples, traits = row["path"], row["samples"], row["traits"]
        command = ["script", "-f", "-i", corpus / path]
        assert bool(perflet(*command).stdout) == (samples != "0"), path

        # perf makes up samples from hardware traces, and frames from copies of the stack.
        if re.search("AUXTRACE|stack_user", traits):
            continue
        fields = [
            "-F",
            "tid,time,period,event,ip" + (",brstack" if "branch_stack" in traits else ""),
        ]
        theirs = new_perf(*command, *fields, "--max-stack", "10000", status=None)
        if theirs.returncode == 0:
            ours = perflet(*command, *fields)
            assert lines_of(ours) == lines_of(theirs), path
            compared += 1
    assert compared > 35


@pytest.mark.parametrize("path", ["linuxtracepoints/perf.data", "quipper/perf.data.weight_struct"])
def test_corpus_tracepoints_and_memory_accesses_are_perfs(assert_same, corpus, path):
    Path("perf.data").write_bytes((corpus / path).read_bytes())
    assert_same()


@pytest.mark.parametrize(
    "options, count",
    [
        (["--pid", PID], 81),
        (["--tid", PID + 1], 10),
        (["--comms", "pool 1,other"], 10),
        (["--time", "1.0105,1.020"], 10),
        (["--time", ",1.002 1.0805,"], 3),
        (["--max-stack", 1], 81),
    ],
)
def test_selection_is_perfs(perflet, new_perf, options, count):
    arguments = ["script", *small_recording().write(), "-F", "-sym,-symoff", *options]
    ours = perflet(*arguments).stdout
    assert len(stacks_in(ours)) == count and ours == new_perf(*arguments).stdout


@pytest.mark.root
def test_selection_by_cpu(perflet, record, assert_same):
    record("-e", "page-faults:u", "-c", 1, "--sample-cpu", "taskset", "-c", 1, "true")
    assert set(re.findall(r" \[(\d+)\] ", assert_same("-C", 1))) == {"001"}

    record("-e", "page-faults:u", "true")
    assert "cannot select by CPU" in perflet("script", "-C", 1, status=1).stderr


@pytest.mark.root
def test_json_has_the_fields_of_tracepoints(perflet, record):
    events = "sched:sched_process_exec,syscalls:sys_exit_openat,raw_syscalls:sys_exit"
    record("-e", events, "-g", "--", "sh", "-c", "cat /missing 2> /dev/null || true")
    samples = samples_by(perflet)
    assert len(samples) == len(stacks_in(perflet("script").stdout))
    assert {"event", "comm", "pid", "tid", "cpu", "time", "period", "stack"} < set(samples[0])
    assert any(sample["fields"].get("filename", "").endswith("/cat") for sample in samples)
    assert any(sample["fields"].get("ret") == -2 for sample in samples)
    assert set(samples_by(perflet, "-F", "tid,time")[0]) == {"tid", "time", "names"}
    assert "only samples" in perflet("script", "--json", "--header", status=2).stderr


def test_inlined_frames_and_lines_are_perfs(perflet, new_perf, record, target):
    record("-e", "cpu-clock:u", "-F", 999, "--call-graph", "dwarf", target(GCC, "stacks.c"), "vdso")
    texts = [
        tool("script", "-F", "ip,sym,symoff,dso,srcline").stdout for tool in (perflet, new_perf)
    ]
    own_frames = r"\t.*\n  stacks\.c:.*"
    ours, theirs = (set(re.findall(own_frames, text)) for text in texts)
    assert theirs and theirs <= ours
    assert f"stacks.c:{line_of('stacks.c', 'clock_gettime')}" in "".join(theirs)


def test_recorded_chains_show_inlined_calls_when_asked(perflet, record):
    record("-e", "page-faults:u", "-c", 1, "-g", "--", "true")
    assert "(inlined)" not in perflet("script").stdout
    assert "(inlined)" in perflet("script", "--inline").stdout


def test_unknown_fields_are_refused(perflet):
    assert "did you mean `comm`" in perflet("script", "-F", "com", status=2).stderr
    assert "either" in perflet("script", "-F", "comm,+pid", status=2).stderr
    assert "perf's option `--xed`" in perflet("script", "--xed", status=2).stderr
