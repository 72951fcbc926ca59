"""How `report`, `flamegraph` and `export` show a recording that has waits."""

import re
from xml.etree import ElementTree

import pytest

from builds import GCC
from made_recordings import (
    BLOCKED,
    HOSTILE_THREAD,
    MS,
    PID,
    RUNNABLE,
    MadeRecording,
    waiting_recording,
)

WORKER = f"app ({PID + 9})"


def cells(lines):
    return [re.split(r"\s\s+", line.strip()) for line in lines if line and line[0] != "#"]


@pytest.fixture
def report(perflet):
    """The list of threads, and the rows of each table by its title, as cells."""

    def run(recording, *options):
        text = perflet("report", *recording.write(), "-g", "none", *options).stdout
        threads, *tables = re.split(r"(?m)^# (?=Wall time|Samples)", text)
        tables = [table.splitlines() for table in tables]
        return cells(threads.splitlines()), {lines[0]: cells(lines[1:]) for lines in tables}

    return run


def test_report_puts_the_working_thread_first_and_the_idle_ones_together(report):
    threads, tables = report(waiting_recording(), "-s", "sym")
    assert threads == [
        ["100.0 ms", "850.0 ms", "50.0 ms", "1000.0 ms", WORKER],
        ["0.0 ms", "7920.0 ms", "0.0 ms", "7920.0 ms", "8 idle threads (app)"],
    ]
    assert list(tables.items()) == [
        (
            f"Wall time of {WORKER}: 1000.0 ms",
            [
                ["450.0 ms", "45.00%", "blocked", "[.] nap"],
                ["400.0 ms", "40.00%", "blocked", "[.] lock"],
                ["100.0 ms", "10.00%", "on CPU", "[.] compute"],
                ["50.0 ms", "5.00%", "runnable", "[.] compute"],
            ],
        ),
        (
            "Wall time of 8 idle threads (app): 7920.0 ms",
            [["7920.0 ms", "100.00%", "blocked", "[.] rest"]],
        ),
        ("Samples: 1  of event 'page-faults:HG'", [["100.00%", "[.] compute"]]),
    ]


@pytest.mark.root
@pytest.mark.usefixtures("own_cache")
def test_a_wait_counts_for_the_function_that_asked_for_it(perflet, target):
    program = target(f"{GCC} -fno-optimize-sibling-calls", "busy_and_idle.c")
    perflet("record", "--off-cpu", "-g", program)
    text = perflet("report", "-g", "none", "-s", "sym", "--percent-limit", 0).stdout
    _, first, *_, idle = text.split("# Wall time of ")
    assert {tuple(row[2:]) for row in cells(first.splitlines()[1:])} >= {
        ("on CPU", "[.] compute"),
        ("blocked in usleep", "[.] nap"),
        ("blocked in pthread_mutex_lock", "[.] take_lock"),
        ("blocked in wait4", "[.] await_child"),
    }
    assert re.match(r"(8|9|10) idle threads", idle) and "[.] rest" in idle

    # Callers' graphs go on into the kernel, as far as the scheduler.
    text = perflet("report", "--children").stdout
    assert "do_nanosleep" in text and "__schedule" not in text


@pytest.mark.root
def test_a_sleeping_step_is_not_idle(perflet):
    busy = "timeout 0.4 sh -c 'while :; do :; done'"
    perflet("record", "--off-cpu", "sh", "-c", f"sleep 0.3; {busy}; true")
    threads = perflet("report", "-g", "none").stdout.partition("# Wall time")[0]
    assert re.search(r"(?m)  sleep \(\d+\)$", threads)


def test_children_add_up_all_states(report):
    _, tables = report(waiting_recording(), "--children", "-s", "sym")
    rows = next(iter(tables.values()))
    assert rows[0] == ["1000.0 ms", "100.00%", "0.00%", "[.] main"]
    assert rows[-1] == ["150.0 ms", "15.00%", "15.00%", "[.] compute"]


def test_an_idle_thread_can_be_chosen(report):
    threads, _ = report(waiting_recording(), "--tid", PID + 1)
    assert [thread[-2:] for thread in threads] == [["990.0 ms", f"app ({PID + 1})"]]


def test_one_event_can_be_chosen(report):
    _, tables = report(waiting_recording(), "--event", "cpu-clock")
    assert list(tables) == ["Samples: 100  of event 'cpu-clock:HG'"]


def test_a_range_of_time_cuts_waits(report):
    threads, _ = report(waiting_recording(), "--time", "1.55,1.65 1.1,1.2 1.15,1.2")
    assert [thread[1] for thread in threads] == ["150.0 ms", "1600.0 ms"]


def test_a_thread_that_wakes_only_to_look_is_idle_and_one_that_renames_itself_is_one(report):
    recording = (
        MadeRecording().add("main;a", 9 * MS, name=b"sh").add("main;b", 90 * MS, event=BLOCKED)
    )
    recording.add("main;c", 80 * MS, event=BLOCKED)
    recording.add("loop;poll", 10 * MS, thread=1, name=b"timer", event=BLOCKED, count=100)
    recording.add("loop", MS, thread=1, name=b"timer", count=3)
    threads, _ = report(recording)
    assert [thread[-2:] for thread in threads] == [
        ["179.0 ms", f"app ({PID})"],
        ["1003.0 ms", "1 idle thread (timer)"],
    ]


def test_a_thread_that_is_kept_from_a_cpu_is_not_idle_unless_that_is_brief(report):
    recording = MadeRecording().add("main", 1000 * MS)
    for thread, runnable in (1, 100), (2, 900):
        recording.add("rest", (1000 - runnable) * MS, thread=thread, event=BLOCKED)
        recording.add("rest", runnable * MS, thread=thread, event=RUNNABLE)
    threads, _ = report(recording)
    assert [thread[-1] for thread in threads[1:]] == [f"app ({PID + 2})", "1 idle thread (app)"]


def test_thousands_of_threads_make_a_few_tables(report):
    recording = MadeRecording().add("link", 9000 * MS, name=b"ld")
    for n in range(1, 1001):
        recording.add("parse", 20 * MS, thread=n, name=b"cc1")
        recording.add("wait", 21 * MS, thread=1000 + n, name=b"cc", event=BLOCKED)
        recording.add("run", MS, thread=2000 + n, name=b"test%d" % n)
    threads, tables = report(recording)
    assert len(threads) == len(tables) == 11
    assert [thread[-2:] for thread in threads[:2] + threads[-2:]] == [
        ["20.00 s", "cc1 (1000 threads)"],
        ["9000.0 ms", f"ld ({PID})"],
        ["993.0 ms", "993 other threads (test8, test9, test10, test11, ...)"],
        ["21.00 s", "1000 idle threads (cc)"],
    ]


def test_light_rows_are_counted_and_can_be_listed(perflet):
    reading = waiting_recording().add("main;rare", 2 * MS, thread=9).write()
    text = perflet("report", *reading).stdout
    assert "rare" not in text and "# 2.0 ms in 1 row below 0.5%" in text
    assert "[.] rare" in perflet("report", *reading, "--percent-limit", 0).stdout


def test_names_of_threads_stay_text(perflet):
    reading = MadeRecording().add("f", MS, name=HOSTILE_THREAD, event=BLOCKED).write()
    assert "c\nd" not in perflet("report", *reading).stdout
    assert perflet("export", "--format", "folded", *reading).stdout.count("\n") == 1
    perflet("flamegraph", *reading, "-o", "out.svg")
    assert "7</b>" in "".join(ElementTree.parse("out.svg").getroot().itertext())


def test_the_picture_leaves_out_idle_threads_and_says_so(perflet):
    perflet("flamegraph", *waiting_recording().write(), "-o", "out.svg")
    texts = list(ElementTree.parse("out.svg").getroot().itertext())
    assert "wall-time · 103 samples · 1.0 s · without 8 idle threads" in texts
    assert [text for text in texts if re.match(r"(app|\[).*%", text)] == [
        f"{WORKER} (100.00%, 1.0 s)",
        "[on CPU] (10.00%, 100 ms)",
        "[blocked] (85.00%, 850 ms)",
        "[runnable] (5.00%, 50 ms)",
    ]


def test_folded_stacks_start_with_the_thread_and_the_state(perflet):
    export = ["export", "--format", "folded", *waiting_recording().write()]
    result = perflet(*export)
    assert result.stdout.splitlines() == [
        f"app_({PID + 9});[on CPU];main;compute {100 * MS}",
        f"app_({PID + 9});[blocked];main;lock {400 * MS}",
        f"app_({PID + 9});[blocked];main;nap {450 * MS}",
        f"app_({PID + 9});[runnable];main;compute {50 * MS}",
        f"8_idle_threads;[blocked];worker;rest {7920 * MS}",
    ]
    assert "only wall-time, the first of 2 events" in result.stderr
    assert perflet(*export, "--event", "runnable-time").stdout == f"app;main;compute {50 * MS}\n"
