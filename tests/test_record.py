"""Plain events, the file that is written, and the ways in which a recording ends."""

import fcntl
import os
import re
import signal
import stat
import termios
from pathlib import Path

import pytest

from harness import wait_until
from naming import build_id_of
from recordings import EPOLL, EVERY_OTHER, keep_all, samples_in

pytestmark = pytest.mark.root


def test_default_event_finds_the_hot_function(record, perf, program):
    recording = record("--", program("spin"), 200)
    assert set(recording.count_by("event")) in ({"cycles"}, {"cpu-clock"})
    top = re.search(r"^ +([\d.]+)%.* (\w+) *$", perf("report", "--stdio").stdout, re.M)
    assert top[2] == "spin" and float(top[1]) > 80


def test_frequency_and_period(record, program):
    assert record("-e", "cpu-clock", "-F", 500, program("spin"), 50).count_by("period").keys() == {
        "2000000"
    }
    events = "cpu-clock/period=3000000,name=slow/,task-clock/freq=1000/u"
    recording = record("-e", events, "-c", 7, program("spin"), 50)
    assert {sample.group("event", "period") for sample in recording.samples} == {
        ("slow", "3000000"),
        ("task-clock/freq=1000/u", "1000000"),
    }


def test_modifiers_choose_the_mode(record, new_perf):
    record(
        "-e",
        "cpu-clock:u",
        "-e",
        "task-clock:k",
        "dd",
        "if=/dev/zero",
        "of=/dev/null",
        "count=200k",
    )
    lines = new_perf("script", "-F", "event,ip").stdout.splitlines()
    seen = {(event, int(address, 16) >> 63) for event, address in map(str.split, lines)}
    assert seen == {("cpu-clock:u:", 0), ("task-clock:k:", 1)}


def test_tracepoint_glob_and_filter(record, epoll_calls):
    filters = ["--filter", "epfd >= 1100", "--filter", "epfd != 1105"]
    recording = record("-e", "syscalls:sys_exit_epoll*", "-e", EPOLL, *filters, epoll_calls, 111)
    assert recording.count_by("event") == {EPOLL: 10, "syscalls:sys_exit_epoll_pwait": 111}


def test_tracepoint_period(record, epoll_calls):
    assert len(record("-e", EPOLL, "-c", 10, epoll_calls, 111, under=["taskset", "-c", "0"])) == 11


def test_header_describes_the_machine_as_perf_does(record, new_perf):
    def description(path):
        header = new_perf("report", "--header-only", "-I", "-i", path).stdout
        steady = (
            "hostname|os release|arch|nrcpus|cpudesc|cpuid|total mem|sibling|CPU|node. cpu| L\\d|"
        )
        return re.findall(rf"^# (?:{steady}memory nodes| +\d+ \[).*", header, re.M)

    record("true")
    new_perf("record", "--no-bpf-event", "-o", "theirs.data", "true")
    assert len(description("perf.data")) > 12
    assert description("perf.data") == description("theirs.data")


def test_build_ids_include_all_of_perfs(record, new_perf, program):
    def ids(path):
        return set(new_perf("buildid-list", "-i", path).stdout.splitlines())

    record(program("spin"), 20)
    new_perf("record", "--no-bpf-event", "-o", "theirs.data", program("spin"), 20)
    assert {line for line in ids("theirs.data") if "[vdso]" not in line} <= ids("perf.data")
    assert any(line.endswith("/spin") for line in ids("perf.data"))


@pytest.mark.parametrize("copy", ["cp", "cp --remove-destination"])
def test_no_build_id_from_a_replaced_file(perflet, new_perf, program, copy):
    script = f"cp {program('spin')} app; ./app 20; {copy} /bin/true app"
    perflet("record", "sh", "-c", script)
    assert build_id_of("/bin/true") not in new_perf("buildid-list").stdout


def test_file_is_private_and_the_previous_one_is_kept(record):
    Path("perf.data").write_text("earlier")
    record("true", preexec_fn=lambda: os.umask(0))
    assert stat.S_IMODE(Path("perf.data").stat().st_mode) == 0o600
    assert Path("perf.data.old").read_text() == "earlier"
    assert sorted(os.listdir()) == ["perf.data", "perf.data.old"]


def test_output_to_a_device_leaves_the_device(perflet):
    os.mknod("null", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    perflet("record", "-o", "null", "true")
    assert os.listdir() == ["null"] and Path("null").is_char_device()


def test_quiet(perflet):
    assert perflet("record", "-q", "-e", EVERY_OTHER, "true").stderr == ""


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -SEGV $$", 128 + signal.SIGSEGV)])
def test_commands_status_wins(record, script, status):
    record("sh", "-c", script, status=status)


def test_command_inherits_nothing_of_perflets(perflet, tool):
    script = "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n"
    assert (
        perflet("record", "-e", EVERY_OTHER, "sh", "-c", script).stdout
        == tool("sh")("-c", script).stdout
    )


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_finish_the_file(record, perflet, epoll_calls, ending):
    script = f"{epoll_calls} 111; echo $$ >pid; echo ready >&2; exec sleep 1000"
    recorder = perflet.start("record", "-e", EVERY_OTHER, "sh", "-c", script)
    recorder.wait_for("ready")
    recorder.send_signal(ending)
    assert len(record.read(recorder.finish())) == 56
    assert not Path("/proc", Path("pid").read_text().strip()).exists()


def test_ctrl_c_stops_a_shell_loop(perflet, tool, epoll_calls):
    terminal, far_end = os.openpty()
    command = f"{epoll_calls} 111; echo ready >&2; exec sleep 1000"
    loop = f'for i in 1 2; do {perflet.path} record -e {EVERY_OTHER} sh -c "{command}"; done'
    shell = tool("bash").start(
        "-c", loop, stdin=far_end, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    )
    shell.wait_for("ready")
    os.write(terminal, b"\x03")
    assert shell.finish(status=-signal.SIGINT).stderr.count("wrote 56 samples") == 1


@pytest.mark.parametrize("event", [["-e", EPOLL], keep_all(EPOLL)], ids=["plain", "scriptlet"])
def test_kept_plus_lost_is_what_happened(perflet, new_perf, epoll_calls, event):
    script = f"kill -STOP $PPID; {epoll_calls} 5000; kill -CONT $PPID; {epoll_calls} 5000"
    stderr = perflet("record", "-m", 1, *event, "sh", "-c", script).stderr
    lost = int(re.search(r"lost (\d+) of 10000 samples .* to full ring buffers", stderr)[1])
    assert lost > 4000
    assert len(samples_in(perflet("script").stdout)) == 10000 - lost
    assert re.search(rf"LOST_SAMPLES events: +{lost}\n", new_perf("report", "--stats").stdout)


def test_records_survive_the_rings_wrapping(perflet, epoll_calls):
    stderr = perflet("record", "-m", "64K", *keep_all(EPOLL), epoll_calls, 100000).stderr
    lost = re.search(r"lost (\d+) of", stderr)
    samples = samples_in(perflet("script").stdout)
    calls = [int(sample["rest"].split()[1].rstrip(","), 16) for sample in samples]
    assert calls == sorted(set(calls))
    assert len(calls) + (int(lost[1]) if lost else 0) == 100000


def test_nothing_stays_loaded(perflet, tool):
    Path("unique.c").write_text(EVERY_OTHER.read_text().replace("every_other", "left_behind"))
    listing = ["bpftool", "prog", "list"]
    assert "left_behind" in perflet("record", "-e", "unique.c", *listing).stdout

    wait_until(lambda: "left_behind" not in tool(listing[0])(*listing[1:]).stdout, timeout=30)
