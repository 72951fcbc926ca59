"""The page of `perflet flamegraph`, in Chromium."""

import re
from pathlib import Path

import pytest

from browser import Page, start_chromium
from made_recordings import (
    PID,
    MadeRecording,
    hostile_recording,
    small_recording,
    waiting_recording,
)


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def show(perflet, chromium):
    """Draws a MadeRecording, and opens the page. It must log no error and load nothing."""

    def run(recording, *options):
        perflet("flamegraph", *recording.write(), *options)
        return Page(chromium)

    yield run
    assert chromium.get_log("browser") == []
    assert chromium.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def page(show):
    return show(small_recording())


def test_tooltips_give_total_and_self(page):
    assert page["summary"].text == "80 samples · 100 ms"
    assert page.hover(3, 0.3) == [
        *("parse", f"perf-{PID}.map · JIT"),
        *("Total", "60.00%", "60 ms", "60 samples"),
        *("Self", "20.00%", "20 ms", "20 samples"),
    ]
    assert page.hover(3, 0.62)[0] == "print" and page.hover(1, 0.95)[0] == "pool 1"
    assert page.hover(4, 0.5) == []


def test_zoom(page):
    page.zoom(3, 0.7)
    assert page.hover(3, 0.01)[0] == page.hover(3, 0.99)[0] == "print"
    assert page.hover(4, 0.5)[3] == "30.00%"
    page.zoom(0, 0.5)
    assert page.hover(3, 0.01)[0] == "parse"


def test_search_counts_each_sample_once(page):
    page.press("/", "SORT")
    assert page["matched"].text == "10.00% matched"
    assert page.colour(3, 0.95)[3] == 255 > page.colour(3, 0.3)[3]

    page.press("ESCAPE", "/", "/^(read|parse)$/")
    assert page["matched"].text == "90.00% matched"
    page.press("ESCAPE", "/", "/(/")
    assert page["matched"].text == "not a regular expression"


def test_inverted_view(page):
    page["invert"].click()
    leaves = [page.hover(1, part)[0:4:3] for part in (0.1, 0.5, 0.95)]
    assert leaves == [["parse", "20.00%"], ["read", "70.00%"], ["sort", "10.00%"]]
    assert page.hover(2, 0.8)[0:4:3] == ["print", "30.00%"]


def test_events_are_never_summed(page):
    page["event"].send_keys("page")
    assert page["summary"].text == "1 sample · 7 events"
    assert page.hover(3, 0.01)[0:4:3] == ["print", "100.00%"]


def test_choice_of_thread(page):
    page.choose("thread", f"pool 1 ({PID + 1})")
    assert page["summary"].text == "10 samples · 10 ms"
    assert page.hover(2, 0.01)[0] == "worker"


def test_choice_of_time(page):
    """The 81 samples are at 0 to 80 ms."""
    page.drag(29.5 / 80, 49.5 / 80)
    assert page["summary"].text.startswith("20 samples · 20 ms · from 29.")
    assert page.hover(4, 0.1)[0:4:3] == ["read", "50.00%"]

    page["reset"].click()
    page.settle()
    assert page["summary"].text == "80 samples · 100 ms"


def test_keys(page):
    page.press("DOWN", "DOWN", "DOWN", "RIGHT")
    assert page.tooltip()[0] == "print"
    page.press("ENTER")
    assert page.hover(3, 0.01)[0] == "print"
    page.press("ESCAPE")
    assert page.hover(3, 0.01)[0] == "parse"

    page.driver.execute_script("arguments[0].focus()", page["timeline"])
    page.press("UP", "LEFT")
    assert page["summary"].text.startswith("41 samples")


def test_table_counts_recursion_once(page):
    page.press("f")
    assert page.table()[:3] == [
        ["70.00%", "70.00%", "read"],
        ["20.00%", "60.00%", "parse"],
        ["10.00%", "10.00%", "sort"],
    ]
    page["rows"].find_element("tag name", "tr").click()
    assert page["matched"].text == "70.00% matched"


def test_both_themes(page):
    def background():
        return page.driver.execute_script("return getComputedStyle(document.body).backgroundColor")

    first = background()
    page["theme"].click()
    assert background() != first


def test_diff_compares_shares_and_shows_what_is_gone(show):
    """The earlier run is ten times as long, and its program has another name."""
    before = MadeRecording()
    for stack, period in [("main;gone", 300), ("main;grew", 200), ("main;same", 500)]:
        before.add(stack, period, name=b"old")
    before.write("old.data")
    after = MadeRecording(before.functions).add("main;grew", 50).add("main;same", 50)

    page = show(after, "--diff", "old.data")
    grew = page.hover(2, 0.25)
    assert (grew[0], grew[3], grew[7], grew[-1]) == ("grew", "20.00%", "50.00%", "+30.00%")
    red, _, blue, _ = page.colour(2, 0.25)
    assert red > blue + 50 and page.colour(2, 0.75) == page.colour(1, 0.5)
    assert ["−30.00%", "30.00%", "0.00%", "gone"] in page.table()

    page.press("b")
    assert page.hover(2, 0.1)[0] == "gone"
    red, _, blue, _ = page.colour(2, 0.1)
    assert blue > red + 50


def test_names_stay_text(show):
    page = show(hostile_recording())
    assert "injected" not in Path("flamegraph.html").read_text()

    page.press("f")
    names = [page.hover(3, (at + 0.5) / 5)[0] for at in range(5)]
    assert names[1].startswith("</script><img") and names[0].startswith("<!-- ]]> &amp; /*DATA*/")
    assert set(names) < {row[2] for row in page.table()}
    assert page.hover(1, 0.5)[0] == r"a b;c\x0ad 7</b>"
    assert page.driver.find_elements("tag name", "img") == [] and page.driver.title == "perf.data"


def test_100_000_stacks(show):
    recording = MadeRecording()
    for at in range(100_000):
        recording.add([b"f%d_%c" % pair for pair in enumerate(b"%05d" % at)], 1000)
    page = show(recording)
    assert Path("flamegraph.html").stat().st_size < 1 << 20

    page.press("i", "/", "f4_7", "ENTER")
    assert page["matched"].text == "10.00% matched"
    assert page.hover(2, 0.005)[0:4:3] == ["f3_0", "1.00%"]
    page.drag(0, 0.5)
    assert re.match(r"(49|50),\d+ samples", page["summary"].text)


def test_wall_time_opens_without_the_idle_threads(show):
    page = show(waiting_recording())
    assert page["summary"].text == "103 samples · 1 s · without 8 idle threads"
    assert page.hover(1, 0.99)[0] == f"app ({PID + 9})"
    parts = (0.05, 0.5, 0.98)
    assert [page.hover(2, part)[0] for part in parts] == ["[on CPU]", "[blocked]", "[runnable]"]
    page.hover(0, 0.5)
    assert len({tuple(page.colour(2, part)) for part in parts}) == 3

    page.choose("thread", "All threads")
    assert [page.hover(1, part)[0] for part in (0.05, 0.5)] == [
        f"app ({PID + 9})",
        "8 idle threads",
    ]
    page.choose("event", "runnable-time")
    assert page["summary"].text == "1 sample · 50 ms"


def test_a_range_of_time_has_its_part_of_a_wait(show):
    page = show(waiting_recording())
    page.drag(0.7, 0.8)
    amount = re.match(r"1 sample · ([\d.]+) ms", page["summary"].text)
    assert float(amount[1]) == pytest.approx(101, abs=2)
    assert page.hover(4, 0.5)[0] == "lock"
