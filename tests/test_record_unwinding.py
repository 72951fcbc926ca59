"""`perflet record -g`: whole stacks with no frame pointers, and the build-id cache."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from builds import CLANG, GCC, TARGETS
from perf_data import SAMPLE, PerfData
from recordings import keep_all
from scripts import names_by, samples_by, symbols_in

pytestmark = pytest.mark.usefixtures("own_cache")

DEEP = ["spin"] + ["recurse"] * 60 + ["main"]


@pytest.fixture
def stacks(target):
    return target(GCC, "stacks.c")


def share_whole(stacks):
    inside = [stack[stack.index("spin") :] for stack in stacks if "spin" in stack]
    assert len(inside) > 20
    whole = sum(stack[: len(DEEP)] == DEEP and stack[-1] == "_start" for stack in inside)
    return whole / len(inside)


def test_perf_shows_deep_stacks_whole(perflet, perfs, stacks):
    secret = "open-sesame-4711"
    perflet("record", "-g", "-e", "cpu-clock:u", stacks, "recursion", env={"SECRET": secret})
    assert secret.encode() not in Path("perf.data").read_bytes()

    for perf in perfs:
        result = perf("script", "--no-inline", "-F", "tid,ip,sym")
        assert share_whole(symbols_in(result.stdout)) >= 0.99 and result.stderr == ""


@pytest.mark.parametrize("arguments", [["-g", "--call-graph", "fp"], ["--call-graph", "fp", "-g"]])
def test_a_named_method_wins(perflet, stacks, arguments):
    perflet("record", *arguments, "-e", "cpu-clock:u", stacks, "recursion")
    assert share_whole(names_by(perflet)) == 0


def test_a_real_program_in_a_small_file(perflet, new_perf):
    command = ["-e", "cpu-clock:u", "-F", 999, "/usr/bin/python3", TARGETS / "busy.py", 0.5]
    perflet("record", "-g", *command)
    new_perf(
        "record", "-q", "--no-bpf-event", "--call-graph", "dwarf", "-o", "theirs.data", *command
    )

    found = names_by(perflet)
    assert sum(stack[-1] != "[truncated]" for stack in found) >= 0.99 * len(found)
    assert sum("Py_BytesMain" in stack for stack in found) >= 0.95 * len(found)
    assert os.path.getsize("perf.data") < os.path.getsize("theirs.data") / 10


@pytest.mark.root
@pytest.mark.parametrize("kind", ["tracepoint", "scriptlet", "probe"])
def test_events_of_every_kind(perflet, stacks, kind):
    event = "syscalls:sys_enter_clock_gettime"
    arguments = {
        "tracepoint": ["-e", event],
        "scriptlet": keep_all(event),
        "probe": ["-e", f"exec={stacks};spin", "-e", f"exec={stacks};recurse%return"],
    }
    perflet("record", "-g", *arguments[kind], stacks, "recursion")
    found = names_by(perflet)
    assert found and all(stack[-1] == "_start" for stack in found)
    assert all(stack.count("recurse") == 60 for stack in found if "spin" in stack)


def test_pages_that_the_program_never_touches(perflet, target):
    perflet("record", "-g", "-e", "cpu-clock:u", target(GCC, "untouched_buffer.c"))
    roots = [stack[-1] for stack in names_by(perflet) if "compute" in stack]
    assert roots[0] == "[truncated]" and set(roots[-100:]) == {"_start"}


def test_a_running_process(perflet, target, tool):
    process = tool(target(GCC, "call_shares.c")).start(60_000)
    process.wait_for("ready")
    perflet("record", "-g", "-e", "cpu-clock:u", "-p", process.pid, "sleep", 0.2)
    found = names_by(perflet)
    assert len(found) > 10 and all(stack[-1] == "_start" for stack in found)


def test_into_a_pipe(perflet, new_perf, stacks):
    command = ["record", "-g", "-e", "cpu-clock:u", "-o", "-", stacks, "recursion"]
    Path("perf.data").write_bytes(perflet(*command, text=False).stdout)
    assert share_whole(names_by(perflet)) >= 0.99
    assert new_perf("script", "--no-inline").stdout.count(" recurse+") > 1200


@pytest.mark.parametrize("removal", ["rm a", ": >a"])
def test_each_build_at_one_path_keeps_its_names(perflet, stacks, target, removal):
    builds = [stacks, target(CLANG, "stacks.c")]
    steps = "; ".join(f"cp {build} a; ./a recursion; {removal}" for build in builds)
    perflet("record", "-g", "-e", "cpu-clock:u", "sh", "-c", steps)

    samples = [sample for sample in samples_by(perflet, "--no-inline") if "spin" in sample["names"]]
    assert len({sample["pid"] for sample in samples}) == 2
    assert share_whole([sample["names"] for sample in samples]) >= 0.99


def test_perf_reads_the_cache(perflet, new_perf, stacks):
    shutil.copy(stacks, "a")
    perflet("record", "-g", "-e", "cpu-clock:u", "./a", "recursion")
    os.unlink("a")
    text = new_perf("--buildid-dir", os.path.abspath("cache"), "script", "--no-inline").stdout
    assert text.count(" recurse+") > 1200


def test_no_cache_if_asked(perflet, stacks):
    perflet("record", "-g", "-N", "-e", "cpu-clock:u", stacks, "recursion")
    assert not Path("cache").exists()


def test_a_cache_that_cannot_be_written_is_a_warning(perflet, stacks):
    Path("cache").touch()
    result = perflet("record", "-g", "-e", "cpu-clock:u", stacks, "recursion")
    assert "not kept in the build-id cache" in result.stderr
    assert share_whole(names_by(perflet)) >= 0.99


@pytest.mark.root
def test_a_container_that_has_gone(perflet, stacks):
    os.mkdir("inside")
    steps = f"mount -t tmpfs none inside && cp {stacks} inside/a && inside/a recursion"
    perflet("record", "-g", "-e", "cpu-clock:u", "unshare", "--mount", "sh", "-c", steps)
    assert not os.listdir("inside") and share_whole(names_by(perflet)) >= 0.99


@pytest.mark.guest_only
def test_a_program_that_an_overlay_has_copied_up(perflet, program):
    """The guest's root is an overlay, whose changes vanish with it."""
    os.link(program("spin"), "link")
    perflet("record", "-g", "-F", 200, "./link", 1500)
    assert sum(stack[-1] == "_start" and "spin" in stack for stack in names_by(perflet)) > 20


def test_a_killed_recorder_has_written_what_it_unwound(perflet, stacks):
    recorder = perflet.start(
        "record",
        "-g",
        "-e",
        "cpu-clock:u",
        "sh",
        "-c",
        f"{stacks} recursion; echo ran >&2; sleep 30",
    )
    recorder.wait_for("ran")
    time.sleep(1)
    recorder.send_signal(signal.SIGKILL)
    recorder.wait()
    assert share_whole(names_by(perflet)) >= 0.99


@pytest.mark.root
def test_a_slow_reader_costs_depth_and_no_samples(perflet, stacks):
    """Nothing reads the pipe until the program has ended, so copies of 20 kB pile up."""
    steps = f"for i in $(seq 8); do {stacks} recursion; done; echo ran >&2"
    options = ["-g", "-e", "cpu-clock:u", "-F", 8000, "-m", "128M", "-o", "-"]
    recorder = perflet.start("record", *options, "sh", "-c", steps, text=False)
    recorder.wait_for("ran")
    result = recorder.finish()

    assert "gave up the depth of" in result.stderr and "full ring" not in result.stderr
    count = int(re.search(r"wrote (\d+) samples", result.stderr)[1])
    assert PerfData.read(result.stdout).count(SAMPLE) == count
    Path("perf.data").write_bytes(result.stdout)
    roots = {stack[-1] for stack in names_by(perflet) if "spin" in stack}
    assert roots == {"_start", "[truncated]"}


@pytest.mark.root
@pytest.mark.parametrize("function", ["leaf", "framed"])
def test_samples_inside_the_traps_of_probes(perflet, target, function):
    calls = target(GCC, "probed_calls.c")
    probe = ["-e", f"exec={calls};{function}%call", "--filter", "duration > 100s"]
    perflet("record", "-g", "-e", "cpu-clock", *probe, calls)
    found = [stack for stack in names_by(perflet) if "execve" not in str(stack)]
    assert sum("asm_exc_int3" in stack for stack in found) > 10
    assert sum(stack[-1] == "_start" for stack in found) >= 0.99 * len(found)
    assert sum("main" in stack for stack in found) >= 0.98 * len(found)
