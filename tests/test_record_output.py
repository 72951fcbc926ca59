"""When `perflet record` records, by which clock, and what it writes besides samples."""

import fcntl
import os
import re
import shutil
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest

from recordings import EPOLL, keep_all, samples_in, scriptlet

pytestmark = pytest.mark.root

EVENTS = pytest.mark.parametrize("event", [["-e", EPOLL], keep_all(EPOLL)], ids=["plain", "bpf"])


@EVENTS
def test_compression(record, epoll_calls, event):
    record(*event, epoll_calls, 5000)
    assert len(record("-z", *event, epoll_calls, 5000)) == 5000
    assert os.path.getsize("perf.data") < os.path.getsize("perf.data.old") / 3


def test_compression_into_a_pipe(perflet, perf, epoll_calls):
    command = ["record", "-z3", "-o", "-", "-e", EPOLL, epoll_calls, 5000]
    data = perflet(*command, text=False).stdout
    for tool in [perflet, perf]:
        assert tool("script", "-i", "-", input=data, text=False).stdout.count(b"epfd") == 5000


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_max_size(record, epoll_calls, options):
    recording = record(*options, "--max-size=300K", "-m128M", "-e", EPOLL, epoll_calls, "forever")
    assert "--max-size" in recording.stderr
    assert 200_000 < os.path.getsize("perf.data") < 400_000


@pytest.mark.parametrize("options", [[], ["-z"], ["-g"]])
def test_hooks_see_nothing_beyond_max_size(perflet, epoll_calls, options):
    hooks = ["-o", "perf.data", "-e", scriptlet("hooks_samples")]
    result = perflet("record", *options, "--max-size=20K", *hooks, epoll_calls, 10_000)
    kept = perflet("script", "-F", "event").stdout.count(EPOLL)
    assert 0 < kept < 10_000 and result.stdout.count("epoll_calls ") == kept
    assert f"wrote {kept} samples" in result.stderr


@pytest.mark.parametrize(
    "name, clock",
    [("CLOCK_REALTIME", time.CLOCK_REALTIME), ("raw", time.CLOCK_MONOTONIC_RAW), ("7", 7)],
)
def test_clocks(record, new_perf, epoll_calls, name, clock):
    before = time.clock_gettime(clock)
    recording = record("-k", name, *keep_all(EPOLL), "-e", "page-faults", epoll_calls, 3)
    assert all(before < float(it["time"]) < time.clock_gettime(clock) for it in recording.samples)
    assert re.search(rf"# clockid: .*\({clock}\)", new_perf("report", "--header-only").stdout)


@EVENTS
@pytest.mark.parametrize("delay, count", [("700", 2 + 4), ("0-700", 1), ("700-2100", 2), ("-1", 0)])
def test_delay(record, epoll_calls, event, delay, count):
    steps = "; sleep 1.4; ".join(f"{epoll_calls} {calls}" for calls in [1, 2, 4])
    recording = record("-D", delay, *event, "sh", "-c", f"sleep 0.1; {steps}")
    assert recording.count_by("comm") == ({"epoll_calls": count} if count else {})


@EVENTS
def test_control_through_fifos(record, epoll_calls, event):
    for name in ["commands", "answers"]:
        os.mkfifo(name)
    steps = ["enable", 2, "ping", "disable", 4, "enable", 8, "stop"]
    script = "; ".join(
        f"{epoll_calls} {step}" if isinstance(step, int) else f"echo {step} >commands; read ack <&3"
        for step in steps
    )
    options = ["-D", -1, "--control", "fifo:commands,answers"]
    script = f"exec 3<answers; {epoll_calls} 1; {script}; exec sleep 100"
    assert len(record(*options, *event, "sh", "-c", script)) == 2 + 8


def test_control_through_descriptors(record, perflet, epoll_calls):
    (commands, ours), (answers, theirs) = os.pipe(), os.pipe()
    options = ["--control", f"fd:{commands},{theirs}", "-e", f"{EPOLL},sched:sched_process_exec"]
    recorder = perflet.start(
        *["record", *options, "sh", "-c", f"echo ready >&2; read line; exec {epoll_calls} 3"],
        stdin=subprocess.PIPE,
        pass_fds=[commands, theirs],
    )
    recorder.wait_for("ready")
    for command in [f"disable {EPOLL}\n\0", "rewind\0"]:
        os.write(ours, command.encode())
        assert os.read(answers, 100) == b"ack\n\0"
    os.close(ours)

    recording = record.read(recorder.finish(input="\n"))
    assert recording.count_by("event") == {"sched:sched_process_exec": 2}
    assert "`rewind` is not" in recording.stderr


@pytest.mark.parametrize(
    "options, status, complaint",
    [
        (["--control", "fifo:perf.data"], 1, "is not a FIFO"),
        (["--control", "fifo:absent"], 1, "No such file"),
        (["--control", "fd:99"], 2, "not an open descriptor"),
        (["--control", "socket:1"], 2, "is neither"),
        (["-D", "20-10"], 2, "rising spans"),
        (["-g", "-m", 8], 2, "no room for one copy"),
        (["-k", "tai", "-e", EPOLL], 1, "monotonic_raw"),
        (["-k", "sundial"], 2, "monotonic"),
        (["--max-size", "12"], 2, "B, K, M or G"),
    ],
)
def test_mistakes(refusal, options, status, complaint):
    assert complaint in refusal(*options, status=status)


@pytest.mark.parametrize("stacks", [[], ["--call-graph", "fp"], ["--call-graph", "dwarf"]], ids=str)
def test_a_program_that_is_built_again_keeps_its_names(perflet, program, own_cache, stacks):
    shutil.copy(program("spin"), "app")
    perflet("record", *stacks, "-e", "cpu-clock:u", "./app", 50)
    shutil.copy("/bin/true", "app")
    assert perflet("script").stdout.count(" spin+0x") > 50


def test_a_program_without_a_build_id_has_names_until_it_is_built_again(perflet, target, own_cache):
    shutil.copy(target("gcc -O2 -Wl,--build-id=none", "stacks.c"), "app")
    perflet("record", "-g", "-e", "cpu-clock:u", "./app", "recursion")
    assert perflet("script").stdout.count(" spin+0x") > 20

    shutil.copy(target("gcc -O1 -Wl,--build-id=none", "stacks.c"), "app")
    later = perflet("script")
    assert not re.search(r"\+0x\w+ \(.*/app\)", later.stdout) and "-Wl,--build-id" in later.stderr


def test_only_what_was_hit_is_cached(perflet, program, epoll_calls, own_cache):
    shutil.copy(program("spin"), "unhit")
    perflet("record", "-e", EPOLL, "sh", "-c", f"./unhit 1; {epoll_calls} 1")
    assert {path.parent.parent.name for path in Path("cache").rglob("elf")} == {"libc.so.6"}


def test_no_build_ids_if_asked(perflet, program, own_cache):
    perflet("record", "-B", program("spin"), 50)
    assert not Path("cache").exists() and "BUILD_ID" in perflet("script", "--header").stdout
    assert perflet("script").stdout.count(" spin+0x") > 50


@pytest.mark.guest_only
def test_kcore(perflet, new_perf, tool):
    tool("modprobe")("zram")
    work = "echo 8M >/sys/block/zram0/disksize; dd if=/dev/urandom of=/dev/zram0 bs=1M count=4"
    perflet("record", "--kcore", "-N", "-e", "cpu-clock:k", "-F", 500, "sh", "-c", work)
    perflet("inject", "-i", "perf.data", "-o", "copy.data")
    assert sorted(os.listdir("copy.data/kcore_dir")) == ["kallsyms", "kcore", "modules"]

    # Only the copy has this name.
    symbols = Path("copy.data/kcore_dir/kallsyms")
    symbols.write_text(symbols.read_text().replace("chacha_permute", "only_in_the_copy"))
    for reader in [perflet, new_perf]:
        text = reader("script", "-i", "copy.data", "-F", "ip,sym").stdout
        assert "only_in_the_copy" in text and "[unknown]" not in text

    code = new_perf("script", "-i", "copy.data", "-F", "ip,sym,insn").stdout
    assert re.search(r"only_in_the_copy insn: [0-9a-f]{2}", code)


@pytest.mark.parametrize("rows", [24, 0])
def test_a_terminal_shows_a_live_line(perflet, program, rows):
    terminal, far_end = os.openpty()
    fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", rows, 80, 0, 0))
    recorder = perflet.start("record", program("spin"), 1200, stderr=far_end, env={"TERM": "xterm"})
    assert recorder.wait() == 0
    shown = os.read(terminal, 65536).decode()

    counts = [int(it) for it in re.findall(r"recording: (\d+) samples, 0 lost, [\d.]+ .?B", shown)]
    assert len(counts) > 1 and counts == sorted(set(counts))
    assert ("\x1b[1;23r" in shown) == ("\x1b[r" in shown) == (rows != 0)
    assert len(samples_in(perflet("script").stdout)) >= counts[-1]
