"""The options that add fields to samples, or records beside them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from recordings import EPOLL, keep_all
from scripts import samples_by

pytestmark = [pytest.mark.root, pytest.mark.usefixtures("own_cache")]

FAULTS = ["-e", "page-faults:u", "-c", 1]

# The rest differ on purpose, or between the two perfs.
COMPARED = {"sample_type", "exclude_user", "exclude_kernel", "sample_max_stack", "mmap_data"}
COMPARED |= {"exclude_callchain_user", "exclude_callchain_kernel", "sample_stack_user"}
COMPARED |= {"context_switch", "namespaces", "cgroup"}


def attribute(perf, path):
    fields = re.findall(r"(\w+): ([\w|]+)", perf("evlist", "-v", "-i", path).stdout)
    return {name: value for name, value in fields if name in COMPARED}


@pytest.mark.parametrize(
    "options",
    [
        "-d -T --sample-cpu --switch-events --all-cgroups --namespaces",
        "-c 100000 -P -R -W --sample-identifier --all-user --no-bpf-event",
        "-d --phys-data --data-page-size --code-page-size --all-kernel",
        "--call-graph fp,5 --user-callchains --buildid-all",
        "--call-graph fp --kernel-callchains",
    ],
)
def test_attributes_are_those_of_perf(perflet, perf, options):
    perflet("record", "-e", "cpu-clock", *options.split(), "true")
    perf("record", "-e", "cpu-clock", *options.split(), "-o", "theirs", "true")
    assert attribute(perf, "perf.data") == attribute(perf, "theirs")


def test_each_event_has_its_own_stacks(perflet, epoll_calls):
    events = [
        f"{EPOLL}/name=plain,call-graph=no/",
        f"{EPOLL}/name=short,call-graph=fp,max-stack=1/",
    ]
    perflet("record", "-g", "-e", ",".join([*events, EPOLL]), epoll_calls, 1)
    stacks = {sample["event"]: sample["names"] for sample in samples_by(perflet, "--no-inline")}
    assert len(stacks["plain"]) <= 1 and len(stacks["short"]) <= 2 and "main" in stacks[EPOLL]


def test_a_fixed_period_holds_with_the_period_stored(record, epoll_calls):
    on_one_cpu = ["taskset", "-c", "0"]
    assert len(record("-P", "-c", 10, "-e", EPOLL, epoll_calls, 111, under=on_one_cpu)) == 11


@pytest.mark.parametrize("stacks", [["-g"], ["--call-graph", "dwarf"]], ids=["unwound", "dwarf"])
def test_fields_that_follow_the_stack(perflet, perfs, program, stacks):
    """For a plain event, a scriptlet and a probe, which all get the command's cgroup."""
    phases = program("phases")
    events = [*FAULTS, *keep_all("syscalls:sys_enter_wait4"), "-e", f"exec={phases};handle"]
    perflet("record", "-d", "--all-cgroups", "--code-page-size", *stacks, *events, phases)

    samples = samples_by(perflet, "--no-inline", "-F", "+addr,+cgroup,+code_page_size")
    faults = [sample for sample in samples if sample["names"][:1] == ["in_plain"]]
    assert len(faults) == 48 and all("handle" in sample["names"] for sample in faults)
    assert len({sample["event"] for sample in samples}) == 3
    assert len({sample["cgroup"] for sample in samples}) == 1

    fields = ["script", "-i", "perf.data", "-G", "-F", "addr,code_page_size"]
    ours = perflet(*fields).stdout.split()
    assert "4K" in ours and all(perf(*fields).stdout.split() == ours for perf in perfs)


def test_data_of_a_running_process_is_mapped(perflet, perf, tool, program):
    process = tool(program("phases")).start("wait", stdin=subprocess.PIPE)
    process.wait_for("ready")
    perflet("record", "-d", *FAULTS, "-p", process.pid, "true")
    text = perf("script", "-i", "perf.data", "--show-mmap-events").stdout
    assert re.search(r"rw-p \[stack\]", text) and re.search(r"rw-p //anon", text)


@pytest.mark.parametrize("beside", [[], ["-g"], ["--off-cpu"]])
def test_switches(perflet, perfs, beside):
    perflet("record", "--switch-events", *beside, "sleep", "0.05")
    for reader in [perflet, *perfs]:
        text = reader("script", "-i", "perf.data", "--show-switch-events").stdout
        ways = " ".join(re.findall(r"PERF_RECORD_SWITCH (IN|OUT)", text))
        assert re.fullmatch(r"OUT IN( OUT IN)*", ways)


def test_namespaces_before_and_after_a_change(perflet, perfs):
    own = os.stat("/proc/self/ns/uts").st_ino
    command = ["unshare", "--uts", "stat", "-Lc%i", "/proc/self/ns/uts"]
    new = int(perflet("record", "--namespaces", "-g", *command).stdout)
    for reader in [perflet, *perfs]:
        text = reader("script", "-i", "perf.data", "--show-namespace-events").stdout
        assert [int(id, 16) for id in re.findall(r"uts: \d+/(\w+)", text)] == [own, new]


@pytest.mark.parametrize(
    "options, phrase",
    [
        ("--all-user --all-kernel", "only one of user space and the kernel"),
        ("--all-user -e exec=libc;malloc", "cannot be applied to exec=libc;malloc"),
        ("--call-graph fp,70000", "kernel.perf_event_max_stack"),
        ("-e {cpu-clock,cs}:S --overwrite", "`S` cannot be used with --overwrite"),
        ("-e {cpu-clock,bpf-output}", "cannot be in a group"),
        ("-u 0 -p 1", "-u and -p exclude each other"),
        ("-G web -t 1", "-G and -t exclude each other"),
        ("-G web --off-cpu", "--off-cpu and -G exclude each other"),
        ("-e cs -G web,db", "more cgroups than earlier events"),
    ],
)
def test_refusals(refusal, options, phrase):
    assert phrase in refusal(*options.split(), status=2)


def test_a_strict_frequency(refusal):
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    assert "is above kernel.perf_event_max" in refusal("--strict-freq", "-F", limit + 1)
