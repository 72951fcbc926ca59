"""Each scriptlet of examples/ agrees with strace, the kernel's counts or a program's own."""

import json
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from builds import GCC, line_of
from harness import CHECKOUT
from recordings import define

pytestmark = pytest.mark.root

EXAMPLES = CHECKOUT / "examples"


def example(name):
    return ["-e", EXAMPLES / f"{name}.c"]


def table(rows):
    return {tuple(row["key"].values()): row.get("count", row.get("sum")) for row in rows}


def milliseconds(rows):
    return {key: total / 1e6 for key, total in table(rows).items()}


def bounds(chart):
    """The least and the most that a histogram's values can add up to."""
    return [sum(bar[end] * bar["count"] for bar in chart["bars"]) for end in ["min", "max"]]


def split(stdout):
    """The numbers on each line that the command printed, and the summaries that follow."""
    printed, brace, rest = stdout.partition("{")
    numbers = [[int(word) for word in line.split()] for line in printed.splitlines()]
    return numbers, json.loads(brace + rest)


@pytest.fixture
def workloads(target):
    return target(GCC, "workloads.c")


@pytest.fixture
def summarise(perflet):
    """Records a command with an example; see `split`."""
    return lambda name, *args: split(
        perflet("record", "--summary=json", *example(name), *args).stdout
    )


@pytest.fixture(params=["command", "pid"])
def watch(request, perflet, summarise, tool, workloads):
    """Like `summarise`, for a workload that perflet starts, and for one that it attaches to."""

    def attach(name, *args):
        process = tool(workloads).start(*args, stdin=subprocess.PIPE)
        process.wait_for("ready")
        recorder = perflet.start("record", "--summary=json", *example(name), "-p", process.pid)
        recorder.wait_for("recording")
        return split(process.finish(input="\n").stdout + recorder.finish().stdout)

    if request.param == "pid":
        return attach
    return lambda name, *args: summarise(name, "--", workloads, *args)


@pytest.fixture
def strace(tool):
    """The name, arguments and error of each call after the exec that starts a command."""

    def run(*command):
        tool("strace")("-o", "strace.log", *command)
        calls = re.findall(r"(?m)^(\w+)\((.*)\) += (?:-1 (\w+))?", Path("strace.log").read_text())
        return calls[1:]

    return run


@pytest.fixture
def one_cpu():
    """Keeps the test and all that it starts on one CPU."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    yield
    os.sched_setaffinity(0, allowed)


def test_the_tutorial_lists_every_example():
    listed = re.findall(r"(?m)^\| \[`(\S+)`", (CHECKOUT / "docs/tutorial.md").read_text())
    assert sorted(listed) == sorted(os.listdir(EXAMPLES))


def test_syscall_counts(summarise, strace, epoll_calls):
    _, summaries = summarise("syscall_counts", epoll_calls, 111)
    calls = strace(epoll_calls, 111)

    assert table(summaries["calls"]) == Counter((name,) for name, _, _ in calls)
    assert table(summaries["failures"]) == Counter(
        (name, error) for name, _, error in calls if error
    )


@pytest.mark.guest
def test_command_times(summarise):
    busy = "timeout 0.3 sh -c 'while :; do :; done'"
    _, summaries = summarise(
        "command_times", "sh", "-c", f"sleep 0.4; {busy}; true {'x' * 200} end"
    )
    wall, cpu = milliseconds(summaries["wall"]), milliseconds(summaries["cpu"])

    nap, loop = ("sleep", "sleep 0.4"), ("timeout", busy.replace("'", ""))
    whole = ("sh", f"...{'x' * 92} end")
    assert wall[nap] >= 400 and wall[loop] >= 300 and wall[whole] >= wall[nap] + wall[loop]
    assert cpu[nap] < wall[nap] - 300 and 10 < cpu[loop] <= min(cpu[whole], wall[loop] + 50)


def test_command_times_of_wrappers_and_long_lines(perflet, summarise):
    flags = " ".join(f"-Wsome-long-warning-{it}" for it in range(20))
    Path("wrapper").write_text(f"sleep 0.2; exec /bin/true {flags} a.c -o a.o {flags}")
    _, summaries = summarise("command_times", "sh", "wrapper")
    wall = milliseconds(summaries["wall"])
    assert 0 < wall["true", "/bin/true a.c a.o"] < wall["sh", "sh wrapper"]
    assert wall["sh", "sh wrapper"] >= 200
    assert re.search(
        r"sleep 0.2 +\d+ ms", perflet("record", *example("command_times"), "sh", "wrapper").stdout
    )


def test_files_opened(summarise, strace, workloads):
    Path("holder").write_text("missing")
    _, summaries = summarise("files_opened", workloads, "opens", "holder")
    opens = [
        (arguments.split('"')[1], error)
        for name, arguments, error in strace(workloads, "opens", "holder")
        if name.startswith("open")
    ]

    assert table(summaries["opened"]) == Counter((path,) for path, error in opens if not error)
    assert table(summaries["failed"]) == Counter((path, error) for path, error in opens if error)
    assert table(summaries["failed"])["missing", "ENOENT"] == 3


def test_programs_started(perflet):
    script = "/bin/true one 'and two'; ./missing; /bin/true $0; exit 0"
    run = perflet("record", *example("programs_started"), "--", "sh", "-c", script, "x" * 300)
    shell, *children = re.findall(r"(?m)^pid=(\d+) parent=(\d+) (.*)$", run.stdout)

    assert shell[2].startswith(f"sh -c {script} xxx")
    assert [child[1:] for child in children] == [
        (shell[0], "/bin/true one and two"),
        (shell[0], ("/bin/true " + "x" * 300)[:199]),
    ]


@pytest.mark.parametrize("min_us, naps", [(900, 20), (60_000_000, 0)])
def test_slow_syscalls(perflet, summarise, workloads, min_us, naps):
    options = ["--set", f"min_us={min_us}", "-o", "slow.data"]
    _, summaries = summarise("slow_syscalls", *options, workloads, "naps", 20)
    slow = table(summaries["slow"])

    assert slow.get(("clock_nanosleep",), 0) == naps
    assert all(bar["max"] >= min_us * 1000 for row in summaries["slow"] for bar in row["bars"])
    assert len(perflet("script", "-i", "slow.data").stdout.splitlines()) == sum(slow.values())


def test_function_latency_of_malloc(summarise, workloads):
    def calls(count):
        _, summaries = summarise("function_latency", workloads, "mallocs", count)
        return summaries["latency"][0]["count"]

    assert calls(112) - calls(1) == 111  # libc makes some calls of its own.


def test_function_latency_of_another_function(perflet, target):
    naps = target(GCC, "naps.c")
    point = define("POINT", f"exec={naps};nap")
    run = perflet("record", "--summary=json", *example("function_latency"), *point, naps)
    (chart,) = json.loads(run.stdout[run.stdout.index("{") :])["latency"]
    times = re.findall(r"inside=(\d+) outside=(\d+)", run.stdout)

    least, most = bounds(chart)
    assert chart["count"] == len(times) == 6
    assert least <= sum(int(outside) for _, outside in times)
    assert most >= sum(int(inside) for inside, _ in times)


@pytest.mark.parametrize("mode, count", [("naps", 200), ("contends", 60)])
def test_run_queue_latency(watch, tool, workloads, one_cpu, mode, count):
    tool(workloads).start("spins").wait_for("ready")
    tool(workloads).start("naps", 60_000).wait_for("ready")
    (before, after), summaries = watch("run_queue_latency", mode, count)
    (chart,) = summaries["latency"]

    # The kernel skips an event that interrupts any BPF program, and the exit can add some waits.
    assert 0.9 * (after[2] - before[2]) <= chart["count"] <= after[2] + 20
    assert bounds(chart)[1] >= 0.5 * (after[1] - before[1])


def test_block_latency(watch, tool, workloads):
    with open("blocks", "wb") as file:
        file.write(os.urandom(64 * 4096))
        file.flush()
        os.fsync(file.fileno())
    if tool(workloads)("reads", 1, "blocks", status=None).stdout.split()[:1] != ["4096"]:
        pytest.skip("the temporary folder is not on a block device")

    Path("others").write_bytes(os.urandom(64 * 4096))
    bystander = tool(workloads).start("reads", 100_000, "others")
    bystander.wait_for("ready")
    ((size, taken),), summaries = watch("block_latency", "reads", 200, "blocks")
    (chart,) = [row for row in summaries["latency"] if row["key"]["direction"] == "READ"]

    # The kernel skips a completion that interrupts any BPF program, and metadata may be read too.
    assert bystander.poll() is None and size >= 200 * 4096
    assert 180 <= chart["count"] <= 205
    assert 0 < bounds(chart)[0] <= taken


def test_read_sizes(summarise):
    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=100000", "count=37", "status=none"]
    _, summaries = summarise("read_sizes", "--", *command)
    (chart,) = summaries["sizes"]

    assert chart["bars"][-1] == {"min": 65536, "max": 131071, "count": 37}
    assert table(summaries["bytes"])["dd",] // 100_000 == 37  # The rest is from starting up.


def test_syscall_rate(perflet, strace):
    stdout = perflet("record", *example("syscall_rate"), "sleep", 2.2).stdout
    rates = [int(rate) for rate in re.findall(r"(\d+) calls/s", stdout)]
    total = int(re.search(r"(\d+) calls in all", stdout)[1])

    assert total == len(strace("sleep", 0.01))
    assert len(rates) >= 2 and 0 < sum(rates) <= total


def test_signals_sent(perflet):
    script = "trap : USR1 HUP; /bin/true; kill -USR1 $$; kill -HUP $$; kill -USR1 $$"
    run = perflet("record", *example("signals_sent"), "--", "sh", "-c", script, env={"LC_ALL": "C"})

    sent = re.findall(r"(?m)^[\d.]+ sh \(\d+\) to sh \(\d+\): (.*)$", run.stdout)
    assert sent == [signal.strsignal(n) for n in [signal.SIGUSR1, signal.SIGHUP, signal.SIGUSR1]]
    assert len(run.stdout.splitlines()) == 3


@pytest.mark.usefixtures("own_cache")
def test_allocations(perflet, target):
    perflet("record", "-g", "-m", "16M", *example("allocations"), target(GCC, "leaks.c"))
    run = perflet("export", "--format=folded", "--weigh-by=size", "--under=main")
    sizes = Counter()
    for name, size in re.findall(r"(?m);(?:leak|hold)_(\w+);.* (\d+)$", run.stdout):
        sizes[name] += int(size)

    exact = ["100", "cleared_21", "aligned_128", "stored_192", "from_nothing_9", "not_grown_33"]
    assert [sizes[it] for it in exact] == [int(it.split("_")[-1]) for it in exact]
    assert (sizes["grown_5000"], sizes["a_while"], sizes["nothing"]) == (5000, 1000000, 200200)
    assert "using only" not in run.stderr


@pytest.mark.usefixtures("own_cache")
def test_leaks(perflet, target):
    rounds = 4
    run = perflet("record", "-g", "-m", "16M", *example("leaks"), target(GCC, "leaks.c"), rounds)
    assert "warning" not in run.stderr
    text = run.stdout
    found = re.findall(r"(\d+) bytes in (\d+) blocks\n +leak_(\w+) .*\n +work .*\n +(\w+)", text)
    truth = ["100", "cleared_21", "aligned_128", "grown_5000", "from_nothing_9", "not_grown_33"]
    truth += ["old_aligned_96", "stored_192"]
    assert sorted(found) == sorted(
        (str(rounds * int(name.split("_")[-1])), str(rounds), name, caller)
        for name in truth
        for caller in ("main", "start_thread")
    )
    assert f"leaks.c:{line_of('leaks.c', '// the leak')}\n" in text

    # glibc keeps a table for the second thread.
    assert re.search(rf"never freed: \d+ bytes in {2 * rounds * len(truth) + 1} blocks\n$", text)


@pytest.mark.usefixtures("own_cache")
def test_leaks_at_the_peak(perflet, target):
    options = ["-g", "-m", "16M", "--set", "at_peak=1", *example("leaks")]
    text = perflet("record", *options, target(GCC, "leaks.c")).stdout
    assert re.match(r"1000000 bytes in 1 blocks\n +hold_a_while ", text)
    assert "held at the peak: 1000000 bytes in 1 blocks" in text and "leak_" not in text


@pytest.mark.usefixtures("own_cache")
def test_leaks_says_when_it_is_wrong(perflet, target):
    """The command stops the recorder, so that the rings fill."""
    script = "kill -STOP $PPID; $0 300; kill -CONT $PPID"
    command = ["sh", "-c", script, target(GCC, "leaks.c")]
    result = perflet("record", "-g", "-m", "256K", *example("leaks"), "--", *command, status=1)
    assert re.search(r"this is wrong: \d+ of \d+ calls were lost", result.stdout)
