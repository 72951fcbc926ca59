"""Probes trap only the recorded processes, and leave nothing behind."""

import shutil
import signal
import subprocess

import pytest

from harness import wait_until
from probes import events, hits_in, values_of

pytestmark = pytest.mark.root

BINARY = "./watchful"
PROBES = events(BINARY, "watched%call n")


class Watchful:
    """A running tests/programs/watchful.c, or a recorder that runs it."""

    def __init__(self, process):
        process.wait_for("ready")
        self.process = process
        self.calls = 0

    def call(self):
        """Has it call its function once. Gives "trapped" or "intact"."""
        self.calls += 1
        print(file=self.process.stdin, flush=True)
        self.process.wait_for(f"answered {self.calls}\n")
        return self.process.stdout.readline().strip()


@pytest.fixture
def watchful(tool, program):
    """Starts a process. All of a test's run the same file, and no other process does."""
    shutil.copy(program("watchful"), BINARY)
    return lambda: Watchful(tool("env").start(BINARY, stdin=subprocess.PIPE))


@pytest.fixture
def attach(perflet):
    def start(watched, *options):
        recorder = perflet.start("record", *PROBES, *options, "-p", watched.process.pid)
        recorder.wait_for("recording")
        return recorder

    return start


@pytest.fixture
def definitions(tool):
    """Gives the lines of tracefs that define perflet's probes, less those from before the test."""

    def read():
        lines = tool("cat").with_tracefs("/sys/kernel/tracing/uprobe_events").stdout.splitlines()
        return {line for line in lines if ":perflet_" in line}

    earlier = read()
    return lambda: read() - earlier


def stop(recorder):
    recorder.send_signal(signal.SIGINT)
    return recorder.finish()


def calls(*numbers):
    return [f"watched n={n} retval={n + 1}" for n in numbers]


@pytest.mark.guest
def test_bystanders_are_never_trapped(perflet, record, watchful):
    earlier = watchful()
    recorded = Watchful(perflet.start("record", *PROBES, "--", BINARY, stdin=subprocess.PIPE))
    later = watchful()

    assert [recorded.call(), earlier.call(), later.call()] == ["trapped", "intact", "intact"]
    assert hits_in(record.read(recorded.process.finish())) == calls(1)


def test_running_process(record, watchful, attach):
    recorded, bystander = watchful(), watchful()
    assert recorded.call() == "intact"

    recorder = attach(recorded)
    assert [recorded.call(), bystander.call(), recorded.call()] == ["trapped", "intact", "trapped"]
    assert hits_in(record.read(stop(recorder))) == calls(2, 3)
    wait_until(lambda: recorded.call() == "intact")


def test_definitions_go_after_a_normal_exit(watchful, attach, definitions):
    recorder = attach(watchful())
    ours = definitions()
    stop(recorder)
    assert ours
    wait_until(lambda: not ours & definitions())


def test_kill_9_disarms_and_the_next_recording_sweeps(trace, server, watchful, attach, definitions):
    recorded = watchful()
    recorder = attach(recorded)
    ours = definitions()
    assert ours and recorded.call() == "trapped"

    recorder.kill()
    recorder.finish(status=-signal.SIGKILL)
    assert recorded.call() == "intact"

    assert len(trace.program(server, "handle_request").hits) == 8
    wait_until(lambda: not ours & definitions())


def test_two_recordings_of_one_process(record, watchful, attach):
    recorded = watchful()
    first = attach(recorded, "-o", "first.data")
    recorded.call()
    second = attach(recorded, "--filter", "n != 3", "-o", "second.data")
    recorded.call()
    recorded.call()

    assert hits_in(record.read(stop(first), "first.data")) == calls(1, 2, 3)
    recorded.call()
    assert hits_in(record.read(stop(second), "second.data")) == calls(2, 4)


def test_two_recordings_of_one_file(record, watchful, attach):
    one, other = watchful(), watchful()
    first, second = attach(one, "-o", "first.data"), attach(other, "-o", "second.data")
    for watched in [one, other, other]:
        watched.call()

    assert hits_in(record.read(stop(first), "first.data")) == calls(1)
    assert hits_in(record.read(stop(second), "second.data")) == calls(1, 2)


@pytest.mark.guest
def test_children_and_grandchildren(trace, server):
    probe = "handle_request%call id req->len req->path:string req->state req->method"
    run = trace(*events(server, probe), "--", server, "family")
    assert run.hits == run.said("handle_request")
    assert list(run.recording.count_by("tid").values()) == [8, 8, 8]


@pytest.mark.guest_only
def test_whole_system(perflet, record, watchful):
    earlier = watchful()
    recorder = perflet.start("record", "-a", *PROBES)
    recorder.wait_for("recording")
    assert [earlier.call(), watchful().call()] == ["trapped", "trapped"]

    recording = record.read(stop(recorder))
    assert hits_in(recording) == calls(1, 1) and len(recording.count_by("tid")) == 2


@pytest.mark.guest_only
def test_one_cpu(trace, server):
    script = f"taskset -c 0 {server} family; taskset -c 1 {server}"
    run = trace("-C", 1, *events(server, "handle_request id"), "--", "sh", "-c", script)
    assert values_of(run.hits, "id") == list(range(8))
    assert set(run.recording.count_by("cpu")) == {"001"}
