"""What goes on around perflet as it works: readers stall, files shrink, and CPUs come and go."""

import fcntl
import os
import select
import shutil
import signal
from pathlib import Path

import pytest

from harness import wait_until
from made_recordings import MadeRecording
from recordings import EPOLL, EVERY_OTHER, samples_in


def await_full_pipe(pipe):
    """`pipe` is its writing end."""
    wait_until(lambda: not select.select([], [pipe], [], 0)[1])


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    with open(reading, "rb") as reader, open(writing, "wb") as writer:
        yield reader, writer


@pytest.mark.root
@pytest.mark.parametrize("options, stop", [([], signal.SIGTERM), (["-z"], signal.SIGINT)])
def test_a_stalled_reader_does_not_hold_off_a_signal(perflet, epoll_calls, pipe, options, stop):
    _, writer = pipe
    arguments = [*options, "-o", "-", "-e", EPOLL, epoll_calls, "forever"]
    recorder = perflet.start("record", *arguments, stdout=writer)
    await_full_pipe(writer)
    recorder.send_signal(stop)

    # The command has the same standard error, so this also waits for that to be ended.
    assert "its reader has stalled" in recorder.finish(status=1).stderr
    assert not fcntl.fcntl(writer, fcntl.F_GETFL) & os.O_NONBLOCK


@pytest.mark.root
def test_a_slow_reader_gets_a_whole_recording(perflet, epoll_calls, pipe):
    reader, writer = pipe
    recorder = perflet.start("record", "-o", "-", "-e", EPOLL, epoll_calls, 5000, stdout=writer)
    await_full_pipe(writer)
    writer.close()
    assert len(samples_in(perflet("script", "-i", "-", stdin=reader).stdout)) == 5000
    recorder.finish()


def test_a_fifo_with_no_reader_does_not_hold_off_a_signal(perflet):
    os.mkfifo("fifo")
    recorder = perflet.start("record", "-v", "-e", "cpu-clock:u", "-o", "fifo", "true")
    recorder.wait_for("ring buffer")
    recorder.terminate()
    recorder.finish(status=(1, -signal.SIGTERM))


def test_output_that_does_not_block(perflet, pipe):
    """Node and ssh leave their children such pipes."""
    reader, writer = pipe
    MadeRecording().add("main", 1, count=50_000).write()
    os.set_blocking(writer.fileno(), False)
    rewriter = perflet.start("inject", "-i", "perf.data", "-o", "-", stdout=writer)
    await_full_pipe(writer)
    writer.close()
    assert reader.read() == perflet("inject", "-i", "perf.data", "-o", "-", text=False).stdout
    rewriter.finish()


@pytest.mark.parametrize("command", [["script"], ["inject", "-o", "-"]], ids=lambda it: it[0])
def test_a_recording_that_is_cut_short_while_it_is_read(perflet, pipe, command):
    reader, writer = pipe
    MadeRecording().add("main", 1, count=300_000).write()
    process = perflet.start(*command, "-i", "perf.data", stdout=writer)
    await_full_pipe(writer)
    writer.close()
    os.truncate("perf.data", 0)
    reader.read()
    assert "was cut short while it was being read" in process.finish(status=1).stderr


@pytest.mark.root
def test_a_large_binary_that_is_cut_short_while_it_is_unwound(perflet, epoll_calls):
    """Page faults have the recorder map it, and its calls are unwound only when it has gone."""
    shutil.copy(epoll_calls, "large")
    os.truncate("large", 9 << 20)
    stop = "sleep 0.5; kill -STOP $PPID; echo"
    steps = f"({stop}) | ./large 5 attend; : >large; kill -CONT $PPID"
    perflet("record", "-N", "-g", "-c", 1, "-e", f"page-faults,{EPOLL}", "sh", "-c", steps)
    assert perflet("script", "-F", "event").stdout.count(EPOLL) == 15


@pytest.fixture
def second_cpu():
    """The file that takes it offline."""
    switch = Path("/sys/devices/system/cpu/cpu1/online")
    yield switch
    switch.write_text("1")


@pytest.mark.guest_only
@pytest.mark.parametrize("scope", [[], ["-a"]], ids=["command", "system"])
def test_a_cpu_that_goes_offline(perflet, epoll_calls, second_cpu, scope):
    steps = f"taskset -c 1 {epoll_calls} 10; echo 0 >{second_cpu}; {epoll_calls} 20"
    perflet("record", *scope, "-e", EVERY_OTHER, "-e", EPOLL, "sh", "-c", steps)
    cpus = [int(sample["cpu"]) for sample in samples_in(perflet("script").stdout)]
    assert (cpus.count(0), cpus.count(1)) == (30, 15)


@pytest.mark.guest_only
def test_a_cpu_that_comes_online(perflet, epoll_calls, second_cpu):
    second_cpu.write_text("0")
    assert "CPU 1 is not online" in perflet("record", "-C", 1, "true", status=1).stderr

    steps = f"{epoll_calls} 10; echo 1 >{second_cpu}; taskset -c 1 {epoll_calls} 20"
    stderr = perflet("record", "-e", EVERY_OTHER, "-e", EPOLL, "sh", "-c", steps).stderr
    assert "CPU 1 came online" in stderr and len(samples_in(perflet("script").stdout)) == 15
