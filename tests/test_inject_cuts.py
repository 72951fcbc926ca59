"""`perflet inject --time`, `--pid`, `--comm` and `--event`, checked against perf's selection."""

import os
import re
import struct

import pytest

from perf_data import GROUP_DESC, MMAP2, SAMPLE_TIME, PerfData, manifest

RECORD = ["record", "-q", "--no-bpf-event", "-o", "in.data"]
FIELDS = ["--ns", "-F", "comm,pid,tid,time,period,event,ip,sym,dso"]


@pytest.fixture
def script(new_perf):
    def lines(path, *options, fields=FIELDS):
        result = new_perf("script", "-f", "-i", path, *fields, *options)
        assert result.stderr == "" or path != "out.data"
        return [" ".join(line.split()) for line in result.stdout.splitlines()]

    return lines


@pytest.fixture
def workload(program):
    """Many short processes, and two that take time: a program, and a shell that never execs."""
    loop = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"
    return ["sh", "-c", f"for i in $(seq 100); do /bin/true; done; {program('spin')} 60; ({loop})"]


def cut(perflet, *options, source="in.data"):
    return perflet("inject", "-f", "-i", source, "-o", "out.data", *options).stderr


def time_of(line):
    return re.search(r" (\d+\.\d+):", line)[1]


@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_time(perflet, new_perf, script, workload, compression):
    new_perf(*RECORD, *compression, "-e", "cpu-clock:u", *workload)
    lines = script("in.data")
    first, last = time_of(lines[-300]), time_of(lines[-20])

    cut(perflet, "--time", f"{first},{last}")
    assert script("out.data") == lines[-300:-19]
    stored = struct.unpack("QQ", PerfData.read("out.data").features[SAMPLE_TIME])
    assert stored == (int(first.replace(".", "")), int(last.replace(".", "")))

    cut(perflet, "--time", f"{last},")
    assert script("out.data") == lines[-20:]


def test_pid_keeps_what_it_inherited_and_little_else(perflet, new_perf, script, workload):
    new_perf(*RECORD, "-e", "cpu-clock:u", *workload)
    pid = re.search(r"(\d+)/", script("in.data")[-20])[1]

    cut(perflet, "--pid", pid)
    assert script("out.data") == script("in.data", "--pid", pid)
    assert any("/dash)" in line for line in script("out.data"))
    assert PerfData.read("out.data").count(MMAP2) < 20 < 300 < PerfData.read("in.data").count(MMAP2)


def test_comm_from_a_pipe_to_a_pipe(perflet, new_perf, script, workload):
    new_perf(*RECORD, "-e", "cpu-clock:u", *workload)
    piped = perflet("inject", "-i", "in.data", text=False).stdout
    small = perflet("inject", "--comm", "spin,seq", input=piped, text=False).stdout
    perflet("inject", "-o", "out.data", input=small, text=False)
    assert script("out.data") == script("in.data", "--comms", "spin,seq") != []


@pytest.mark.parametrize("name", ["cpu-clock", "page-faults"])
def test_event_keeps_the_others_mappings(perflet, new_perf, script, workload, name):
    new_perf(*RECORD, "-e", "{cpu-clock,task-clock}:u", "-e", "page-faults:u", *workload)
    cut(perflet, "--event", name)

    assert [line.split(":")[0] for line in new_perf("evlist", "-i", "out.data").stdout.split()] == [
        name
    ]
    assert GROUP_DESC not in PerfData.read("out.data").features
    assert script("out.data") == [line for line in script("in.data") if f" {name}" in line] != []


@pytest.mark.root
def test_a_tracepoint_is_named_by_its_second_half(perflet, new_perf, epoll_calls):
    events = "syscalls:sys_enter_epoll_pwait,syscalls:sys_exit_epoll_pwait"
    perflet("record", "-o", "in.data", "-e", events, epoll_calls, 3)
    cut(perflet, "--event", "sys_exit_epoll_pwait")
    kept = new_perf("script", "-i", "out.data", "-F", "event").stdout.split()
    assert kept == ["syscalls:sys_exit_epoll_pwait:"] * 3


def test_groups_are_renumbered(perflet, new_perf, workload):
    new_perf(*RECORD, "-e", "cs:u", "-e", "{cpu-clock,faults,task-clock}:u", *workload)
    cut(perflet, "--event", "*-clock")
    assert "{cpu-clock,task-clock}" in new_perf("evlist", "-g", "-i", "out.data").stdout


def test_counter_totals_leave_out_what_was_cut(perflet, new_perf, script, program):
    new_perf(*RECORD, "-e", "{cpu-clock,task-clock}:Su", program("spin"), 50)
    lines = script("in.data")
    start = time_of(lines[len(lines) // 2])

    assert "all of the group" in cut(perflet, "--time", f"{start},", "--event", "task-clock")
    assert script("out.data") == [line for line in lines if float(time_of(line)) >= float(start)]


def test_corpus(perflet, corpus):
    def samples(path):
        fields = ["--ns", "-F", "comm,pid,tid,time,event,period,ip,dso"]
        text = perflet("script", "-f", "-i", path, *fields).stdout
        return [
            " ".join(sample.split()) for sample in re.split(r"\n(?!\t)", text) if sample.strip()
        ]

    for row in manifest(corpus):
        source = corpus / row["path"]
        before = samples(source)
        if not before or not re.search(r" (\d+\.\d+):", before[0]):
            continue
        pid, event = re.search(
            r"(-?\d+)/-?\d+ +[\d.]+: \d+ (\S+):", before[len(before) // 2]
        ).groups()

        cut(perflet, "--pid", pid, source=source)
        expected = [line for line in before if f" {pid}/" in f" {line}"]
        assert samples("out.data") == expected, row["path"]
        if "TRACING_DATA-record" in row["traits"]:
            continue  # It names its tracepoint only in the middle of its records.
        if "all of the group" not in cut(perflet, "--event", event, source=source):
            expected = [line for line in before if f" {event}:" in line]
            assert samples("out.data") == expected, row["path"]


def test_mistakes(perflet, new_perf):
    new_perf(*RECORD, "-e", "cpu-clock:u", "true")
    inject = ["inject", "-i", "in.data", "-o", "out.data"]
    assert "it has cpu-clock:u" in perflet(*inject, "--event", "cycles", status=1).stderr
    assert "ends before it starts" in perflet(*inject, "--time", "2,1", status=2).stderr
    assert "not a range of times" in perflet(*inject, "--time", "ten", status=2).stderr
    assert not os.path.exists("out.data")
    assert "no sample matches" in perflet(*inject, "--comm", "nobody").stderr
