"""Native hooks: what they share with the kernel, and that nothing they do harms the recording."""

import re
import signal
import subprocess
from errno import EINVAL, ENOENT
from pathlib import Path

import pytest

from recordings import EPOLL, define, samples_in, scriptlet

pytestmark = pytest.mark.root

COUNT = scriptlet("hooks_count")
SAMPLES = scriptlet("hooks_samples")


def sums(total):
    return f"sums {f'{total} ' * 4}{total}, overrun 0\ndeleted {-ENOENT}\nroot {total**0.5:.2f}\n"


def failing(point, how):
    return [*define("POINT", point), "-e", scriptlet("hooks_failing"), "--set", f"how={how}"]


@pytest.mark.guest
def test_maps_and_globals_are_shared(perflet, epoll_calls):
    assert perflet("record", "-e", COUNT, epoll_calls, 111).stdout == sums(1111)


def test_kernel_types_beside_libc(perflet, epoll_calls):
    run = perflet("record", "-e", scriptlet("hooks_kernel_types"), epoll_calls, 1)
    assert run.stdout == "epoll_calls\n"


def test_setting_that_only_hooks_use(perflet, epoll_calls):
    assert perflet("record", "-e", COUNT, "--set", "first=5", epoll_calls, 4).stdout == sums(9)


def test_compiled_hooks_need_no_compiler(perflet, epoll_calls):
    perflet("compile", COUNT, "-o", "count.o")
    run = perflet("record", "-e", "count.o", epoll_calls, 111, env={"PATH": "/nowhere"})
    assert run.stdout == sums(1111)


def test_a_printed_result_leaves_files_alone(perflet, epoll_calls, scratch):
    cache = str(scratch / "empty-cache")
    Path("perf.data").write_text("earlier")
    assert (
        perflet("record", "-e", COUNT, epoll_calls, 1, env={"XDG_CACHE_HOME": cache}).stderr == ""
    )
    assert [path.name for path in Path().iterdir()] == ["perf.data"]
    assert Path("perf.data").read_text() == "earlier"

    assert "wrote 0 samples" in perflet("record", "-o", "x", "-e", COUNT, epoll_calls, 1).stderr


def test_sample_hook_sees_the_recording_in_order(perflet, record, epoll_calls):
    run = perflet("record", "-e", SAMPLES, epoll_calls, 500, "children", 8)
    expected = [
        (sample["comm"], sample["tid"], str(int(sample["cpu"])), sample["event"])
        for sample in record.read(run).samples
    ]
    rows = [line.split() for line in run.stdout.splitlines() if line != "tick"]
    assert [(comm, tid, cpu, event) for comm, tid, cpu, _, event, _ in rows] == expected
    assert [int(row[3]) for row in rows] == sorted(int(row[3]) for row in rows)
    assert sorted(int(row[5]) for row in rows) == sorted(list(range(1000, 1500)) * 8)


def test_interval(perflet):
    assert perflet("record", "-e", SAMPLES, "sleep", 2.5).stdout == "tick\n" * 2


def test_slow_hook_skips_samples_and_the_file_has_all(perflet, epoll_calls):
    run = perflet("record", "-e", SAMPLES, "--set", "delay=20000", epoll_calls, 3000)
    skipped = int(re.search(r"skipped (\d+) samples", run.stderr)[1])
    assert run.stdout.count(EPOLL) + skipped == 3000 and "wrote 3000 samples" in run.stderr


@pytest.mark.parametrize(
    "point, how, message",
    [
        ("sample", "crash", "crashed: Segmentation fault"),
        ("sample", "hang", "hangs"),
        ("record_end", "abort", "crashed: Aborted"),
        ("record_end", "result", "failed: it returned 7"),
        ("sample", "exit", "ended all hooks by exiting with status 3"),
    ],
)
def test_failed_hook_costs_no_sample(perflet, record, epoll_calls, point, how, message):
    run = perflet("record", *failing(point, how), epoll_calls, 111, status=1)
    assert f"the hook `faulty` on {point} {message}" in run.stderr
    assert run.stderr.count("running") == 1
    assert len(record.read(run)) == 111
    assert run.stdout == ("" if how == "exit" else "last\n")


@pytest.mark.parametrize("how", ["crash", "result"])
def test_failed_start_hook_starts_no_command(refusal, how):
    assert "the hook `faulty` on record_start" in refusal(*failing("record_start", how))


@pytest.mark.parametrize("point", ["record_start", "record_end"])
def test_interrupting_a_hook(perflet, epoll_calls, point):
    recorder = perflet.start("record", *failing(point, "hang"), epoll_calls, 111)
    recorder.wait_for("running")
    recorder.send_signal(signal.SIGINT)
    assert f"`faulty` on {point} was interrupted" in recorder.finish(status=1).stderr
    if point == "record_end":
        assert len(samples_in(perflet("script").stdout)) == 111


def test_summaries_outlive_the_hooks(perflet, epoll_calls):
    arguments = [*failing("record_end", "exit"), "-e", scriptlet("summaries")]
    assert "calls: 111\n" in perflet("record", *arguments, epoll_calls, 111, status=1).stdout


def test_per_cpu_values_are_merged(perflet, epoll_calls):
    script = f"taskset -c 0 {epoll_calls} 3; taskset -c 1 {epoll_calls} 4"
    run = perflet("record", "-e", scriptlet("hooks_per_cpu"), "sh", "-c", script)
    assert run.stdout == "7 7 -7 7 epoll_calls\n"


def test_what_is_not_a_map(perflet):
    run = perflet("record", *failing("record_start", "stray"), "true")
    assert run.stdout == f"{-EINVAL}\n{-EINVAL}\nlast\n"
    assert len(re.findall(r"warning: .*hooks_failing.c: the hook `faulty`", run.stderr)) == 1


def test_pinning(perflet):
    Path("pins").mkdir()
    run = perflet.with_mount("mount -t bpf bpf pins")("test", scriptlet("hooks_pin"))
    assert run.stdout.startswith(f"{-ENOENT} 0 1 {-ENOENT}\n")


def test_mistakes_are_found_before_the_run(refusal):
    assert "did you mean `record_end`" in refusal(*failing("record_ends", "crash"))
    assert "only the kernel has" in refusal("-e", scriptlet("bad/kernel_function_in_hook"))


def test_hooks_alone_record_the_default_event(perflet, record, program):
    run = perflet("record", "-e", scriptlet("hooks_alone"), program("spin"), 100)
    assert run.stdout.endswith("end\n") and len(record.read(run)) > 10


def test_a_scriptlets_own_tests(perflet):
    assert perflet("test", scriptlet("hooks_alone")).stdout.startswith("hello\npassed ")
    assert "crashed" in perflet("test", scriptlet("hooks_failing"), status=1).stderr
    assert "has no test" in perflet("test", COUNT, status=1).stderr


def test_recording_to_a_pipe(perflet, perfs, epoll_calls):
    command = ["sh", "-c", f"echo noise; {epoll_calls} 111"]
    with open("piped.data", "wb") as output:
        run = perflet("record", "-o", "-", "-e", SAMPLES, "--", *command, stdout=output)
    assert run.stderr.count(EPOLL) == 111 and "noise" in run.stderr

    for reader in [perflet, *perfs]:
        with open("piped.data", "rb") as recording:
            assert len(samples_in(reader("script", "-i", "-", stdin=recording).stdout)) == 111


def test_a_closed_pipe_ends_the_recording(perflet):
    recorder = perflet.start("record", "-e", SAMPLES, "sleep", 50, stdout=subprocess.PIPE)
    assert recorder.stdout.readline() == "tick\n"
    recorder.stdout.close()
    assert recorder.wait(10) == 0
