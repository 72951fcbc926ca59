"""The harness notices what other tests count on it to notice."""

import os
import signal

import pytest

from harness import GUEST, wait_until


def test_a_wrong_status_fails(tool):
    with pytest.raises(AssertionError, match="exited with 3, not 0:\noops"):
        tool("sh")("-c", "echo oops >&2; exit 3")


def test_a_sanitizer_report_fails(tool):
    with pytest.raises(AssertionError, match="tripped a sanitizer"):
        tool("sh")("-c", "cat >&2", input="==1==ERROR: LeakSanitizer: detected memory leaks")


def test_a_hang_fails(tool):
    with pytest.raises(AssertionError, match="ran for over"):
        tool("sleep")(100, timeout=0.01)


def test_a_condition_that_never_holds_fails():
    with pytest.raises(AssertionError, match="waited for over"):
        wait_until(lambda: False, timeout=0.01)


def test_waiting_for_a_message_loses_no_output(tool):
    process = tool("sh").start("-c", "echo ready >&2; exec sleep 100")
    process.wait_for("ready")
    process.terminate()

    assert process.finish(status=-signal.SIGTERM).stderr == "ready\n"


@pytest.mark.root
@pytest.mark.guest
def test_perf_records_a_tracepoint_and_leaves_no_mount(perf, tool):
    mounts = tool("findmnt")().stdout
    event = "sched:sched_process_exec"
    perf.with_tracefs("record", "--no-bpf-event", "-o", "perf.data", "-e", event, "true")

    assert perf("script").stdout.count(event) == 1
    assert tool("findmnt")().stdout == mounts


@pytest.mark.guest_only
def test_the_guest_runs_the_kernel_asked_for():
    assert os.uname().release.startswith(f"{GUEST}.")
