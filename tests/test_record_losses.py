"""A recorder that is killed, a disk that is full, and rings that are."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from builds import GCC
from recordings import EPOLL, EVERY_OTHER, keep_all, samples_in
from scripts import samples_by

pytestmark = pytest.mark.root


def numbers_in(stderr):
    lost = re.search(r"lost (\d+) of", stderr)
    return int(re.search(r"wrote (\d+) sample", stderr)[1]), int(lost[1]) if lost else 0


@pytest.mark.parametrize("compression", [[], ["-z"]])
@pytest.mark.parametrize("event, count", [(EPOLL, 3000), (EVERY_OTHER, 1500)])
def test_a_killed_recorder(perflet, perfs, epoll_calls, compression, event, count):
    script = f"{epoll_calls} 3000; echo $$ >pid; echo ran >&2; exec sleep 30"
    recorder = perflet.start("record", *compression, "-e", event, "sh", "-c", script)
    recorder.wait_for("ran")
    time.sleep(1)
    recorder.send_signal(signal.SIGKILL)
    recorder.wait()
    assert "State:\tS" in Path("/proc", Path("pid").read_text().strip(), "status").read_text()

    result = perflet("script")
    assert "not finished" in result.stderr and "missing" not in result.stderr
    samples = samples_in(result.stdout)
    assert len(samples) == count and samples[0]["event"] == EPOLL
    assert samples[0]["rest"].startswith("epfd: 0x000003e")

    perflet("inject", "-i", "perf.data", "-o", "whole.data")
    for perf in perfs:
        repaired = perf("script", "-i", "whole.data")
        theirs = [sample.group("time", "event", "rest") for sample in samples_in(repaired.stdout)]
        assert theirs == [sample.group("time", "event", "rest") for sample in samples]
        assert repaired.stderr == ""


def test_a_recording_that_was_cut_short_keeps_its_names(perflet, epoll_calls):
    perflet("record", "-e", EPOLL, epoll_calls, 3000)
    os.truncate("perf.data", os.path.getsize("perf.data") // 2)
    samples = samples_in(perflet("script").stdout)
    assert len(samples) > 500 and samples[-1]["rest"].startswith("epfd: ")


SMALL_DISK = """
    mount -t tmpfs -o size=400k none disk && "$@" 2>errors; status=$?
    cp disk/perf.data .; cat errors >&2; exit $status
"""


@pytest.mark.parametrize("options", [[], ["-z"], ["-g"]])
@pytest.mark.parametrize("limit", ["disk", "file size"])
def test_no_room(perflet, perfs, epoll_calls, options, limit):
    os.mkdir("disk")
    if limit == "disk":
        limited = perflet.under("unshare", "--mount", "sh", "-c", SMALL_DISK, "sh")
        options, cause = [*options, "-o", "disk/perf.data"], "No space left on device"
    else:
        limited, cause = perflet.under("prlimit", "--fsize=400000"), "File too large"

    script = f"for i in $(seq 30); do {epoll_calls} 10000; sleep 0.01; done; echo done"
    result = limited("record", "-N", *options, "-e", EPOLL, "sh", "-c", script, status=1)
    assert result.stdout == "done\n" and cause in result.stderr

    kept, lost = numbers_in(result.stderr)
    assert kept > 1000 and lost > 0
    for tool in [perflet, *perfs]:
        script = tool("script", "-F", "tid,event")
        assert script.stdout.count(EPOLL) == kept and "error" not in script.stderr.lower()


def test_no_room_for_all_of_the_last_records(perflet, epoll_calls):
    os.mkdir("disk")
    limited = perflet.under("unshare", "--mount", "sh", "-c", SMALL_DISK, "sh")
    options = ["--overwrite", "-N", "-o", "disk/perf.data", "-e", EPOLL]
    kept, lost = numbers_in(limited("record", *options, epoll_calls, 10_000, status=1).stderr)
    assert kept > 1000 and lost > 0 and kept + lost == 10_000

    calls = [sample["fields"]["epfd"] - 1000 for sample in samples_by(perflet)]
    assert calls == list(range(lost, 10_000))
    assert f"lacks {lost} records that could not be kept" in perflet("script").stderr


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_no_room_for_the_next_file(perflet, epoll_calls, overwrite):
    os.mkdir("disk")
    steps = SMALL_DISK.replace("disk/perf.data", "disk/*")
    script = f"for i in $(seq 60); do {epoll_calls} 20; sleep 0.02; done; echo done"
    options = [*overwrite, "-N", "--switch-output-event", EPOLL, "-o", "disk/perf.data"]
    limited = perflet.under("unshare", "--mount", "sh", "-c", steps, "sh")
    result = limited("record", *options, "sh", "-c", script, status=1)
    assert result.stdout == "done\n" and "No space left on device" in result.stderr

    written = re.findall(r"wrote (\d+) samples? to disk/(\S+)", result.stderr)[-2:]
    for count, path in written:
        assert perflet("script", "-i", path, "-F", "event").stdout.count("\n") == int(count)
    assert written


@pytest.mark.guest
@pytest.mark.parametrize("event", [["-e", EPOLL], keep_all(EPOLL)], ids=["plain", "scriptlet"])
def test_a_full_ring_costs_depth_before_samples(perflet, epoll_calls, event):
    # A file that an overlay has copied up is recognised only through a live process.
    shutil.copy(epoll_calls, "calls")
    script = "sleep 1; kill -STOP $PPID; ./calls 1000; kill -CONT $PPID; sleep 1"
    stderr = perflet("record", "-g", "-m", "1M", *event, "sh", "-c", script).stderr
    assert numbers_in(stderr) == (1000, 0)

    samples = samples_by(perflet)
    assert [it["fields"]["epfd"] for it in samples] == list(range(1000, 2000))
    shallow = [it for it in samples if it["names"][-1] == "[truncated]"]
    assert samples[0]["names"][-1] == "_start" and len(shallow) > 900
    assert int(re.search(r"gave up the depth of (\d+) stacks", stderr)[1]) >= len(shallow)


def test_a_ring_too_small_for_the_rate_costs_depth(perflet, target):
    """It holds one whole copy, and seven short ones."""
    options = ["-g", "-e", "cpu-clock:u", "-F", 2000, "-m", "64K"]
    stderr = perflet("record", *options, target(GCC, "stacks.c"), "recursion").stderr
    assert "gave up the depth of stacks beyond 8 kB" in stderr
    depths = [it["names"].count("recurse") for it in samples_by(perflet) if "spin" in it["names"]]
    assert sum(15 < depth < 30 for depth in depths) > 20


@pytest.mark.parametrize("options", [["-g"], ["-z"], ["--call-graph", "dwarf"]], ids=str)
@pytest.mark.parametrize("event", [["-e", EPOLL], keep_all(EPOLL)], ids=["plain", "scriptlet"])
def test_kept_plus_lost_under_a_flood(perflet, epoll_calls, event, options):
    flood = f"{epoll_calls} 10000 threads 4"
    script = f"kill -STOP $PPID; {flood}; {flood}; kill -CONT $PPID; {flood}"
    kept, lost = numbers_in(perflet("record", *options, *event, "sh", "-c", script).stderr)
    assert lost > 0 and kept + lost == 120_000
    assert perflet("script", "-F", "event").stdout.count(EPOLL) == kept
