"""Which tasks are recorded, by plain events and by scriptlets alike."""

import signal
import subprocess
from pathlib import Path

import pytest

from recordings import EPOLL, EVERY_OTHER, keep_all, scriptlet

pytestmark = pytest.mark.root

BOTH = [*keep_all(EPOLL), "-e", f"{EPOLL}/name=plain/"]
PID_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc"]


def both(count):
    return {EPOLL: count, "plain": count}


@pytest.fixture
def bystander(tool, epoll_calls):
    """A process outside the recording that calls epoll_pwait flat out."""
    tool(epoll_calls).start("forever").wait_for("ready")


@pytest.fixture
def attendee(tool, epoll_calls):
    """A process with two threads, which makes 3 x 111 calls once it is given a line."""
    process = tool(epoll_calls).start(111, "attend", stdin=subprocess.PIPE)
    process.wait_for("ready")
    return process


def test_other_processes_do_not_run_the_scriptlet(record, epoll_calls, bystander):
    assert len(record("-e", EVERY_OTHER, epoll_calls, 111)) == 56


@pytest.mark.parametrize(
    "mode, calls",
    [(["children", 100], 11100), (["threads", 8], 888), (["exec"], 222)],
    ids=["children", "threads", "exec-in-thread"],
)
def test_descendants(record, epoll_calls, bystander, mode, calls):
    assert record(*BOTH, epoll_calls, 111, *mode).count_by("event") == both(calls)


def test_state_is_exact_across_children(record, epoll_calls):
    assert len(record("-e", EVERY_OTHER, epoll_calls, 111, "children", 100)) == 5550


def test_no_inherit(record, epoll_calls):
    script = f"{epoll_calls} 5; exec {epoll_calls} 7"
    assert record("-i", *BOTH, "sh", "-c", script).count_by("event") == both(7)


@pytest.mark.parametrize("launcher", [PID_NAMESPACE, PID_NAMESPACE[:-1]])
def test_in_a_pid_namespace(record, epoll_calls, bystander, launcher):
    recording = record(*BOTH, epoll_calls, 111, "children", 2, under=launcher)
    assert recording.count_by("event") == both(222)


def test_command_that_makes_a_pid_namespace(record, epoll_calls):
    assert record(*BOTH, *PID_NAMESPACE, epoll_calls, 111).count_by("event") == both(111)


@pytest.mark.guest
def test_running_process_in_a_pid_namespace(record, perflet, tool, epoll_calls):
    script = """
        mkfifo go ready; "$1" 111 attend <go 2>ready & exec 3>go; read -r line <ready
        "$2" record -e "$3" -p $! -- sh -c "echo >&3; tail --pid $! -s 0.01 -f /dev/null"
    """
    shell = tool("bash").under(*PID_NAMESPACE)
    assert len(record.read(shell("-c", script, "-", epoll_calls, perflet.path, EVERY_OTHER))) == 167


def test_tracefs_mounted_or_not(record, perflet, epoll_calls):
    unmounted = perflet.with_mount("mount -t tmpfs none /sys/kernel/tracing")
    for recorder in [unmounted, perflet.with_tracefs]:
        assert len(record.read(recorder("record", "-e", EVERY_OTHER, epoll_calls, 111))) == 56


def test_running_process_with_all_its_threads(record, perflet, attendee, bystander):
    recorder = perflet.start("record", *BOTH, "-p", attendee.pid)
    recorder.wait_for("recording")
    attendee.finish(input="\n")

    recording = record.read(recorder.finish())
    assert recording.count_by("event") == both(333)
    assert len(recording.count_by("tid")) == 3
    assert set(recording.count_by("comm")) == {"epoll_calls"}


def test_one_thread(record, perflet, attendee):
    (thread,) = {task.name for task in Path(f"/proc/{attendee.pid}/task").iterdir()} - {
        str(attendee.pid)
    }
    recorder = perflet.start("record", *BOTH, "-t", thread)
    recorder.wait_for("recording")
    attendee.finish(input="\n")
    assert record.read(recorder.finish()).count_by("tid") == {thread: 222}


def test_running_process_has_its_symbols(record, perf, tool, program):
    spinner = tool(program("spin")).start(60000)
    spinner.wait_for("ready")
    record("-e", "cpu-clock", "-p", spinner.pid, "--", "sleep", 0.2)
    assert " spin\n" in perf("script", "-F", "ip,sym").stdout
    assert spinner.poll() is None


def test_interrupt_leaves_a_running_process_alone(record, perflet, attendee):
    recorder = perflet.start("record", "-e", EVERY_OTHER, "-p", attendee.pid)
    recorder.wait_for("recording")
    recorder.send_signal(signal.SIGINT)
    assert len(record.read(recorder.finish())) == 0
    attendee.finish(input="\n")


@pytest.mark.guest_only
def test_whole_system(record, perflet, attendee, tool, program):
    recorder = perflet.start("record", "-a", "-F", 50, "-e", "cpu-clock", *keep_all(EPOLL))
    recorder.wait_for("recording")
    attendee.finish(input="\n")
    for cpu in [0, 1]:
        tool("taskset")("-c", cpu, program("spin"), 100)
    recorder.send_signal(signal.SIGINT)

    recording = record.read(recorder.finish())
    assert recording.count_by("event")[EPOLL] == 333
    assert set(recording.count_by("cpu")) == {"000", "001"}
    assert not any(comm.startswith(":") and comm != ":-1" for comm in recording.count_by("comm"))


@pytest.mark.guest_only
def test_one_cpu(record, epoll_calls):
    script = f"taskset -c 0 {epoll_calls} 5; taskset -c 1 {epoll_calls} 7"
    recording = record("-C", 1, *BOTH, "sh", "-c", script)
    assert recording.count_by("event") == both(7)
    assert recording.count_by("comm") == {"epoll_calls": 14}


@pytest.mark.guest_only
def test_scope_all_sees_wakeups_from_outside(record, perflet, tool):
    sleeper = tool("sh").start("-c", "echo ready >&2; read line", stdin=subprocess.PIPE)
    sleeper.wait_for("ready")
    recorder = perflet.start("record", "-e", scriptlet("wakeups"), "-p", sleeper.pid)
    recorder.wait_for("recording")
    sleeper.finish(input="\n")

    recording = record.read(recorder.finish())
    assert all(f"pid={sleeper.pid} " in sample["rest"] for sample in recording.samples)
    assert Path("/proc/self/comm").read_text().strip() in recording.count_by("comm")
