"""`perflet flamegraph`: the static picture, and recording a command first."""

import os
import re
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from builds import GCC
from made_recordings import PAGE_FAULTS, PID, MadeRecording, hostile_recording, small_recording

pytestmark = pytest.mark.usefixtures("own_cache")

SVG = "{http://www.w3.org/2000/svg}"
GRAPH_WIDTH = 1168

# User space only, which needs no privilege.
DRAW = ["flamegraph", "-e", "cpu-clock:u", "-o", "out.svg"]


def boxes_in(path="out.svg"):
    """The title of each box, with its attributes."""
    boxes = ElementTree.parse(path).iter(f"{SVG}rect")
    return [(box[0].text, box.attrib) for box in boxes if len(box)]


def share_of(name):
    shares = [re.fullmatch(rf"{name} \(.*?([\d.]+)%\)", title) for title, _ in boxes_in()]
    return sum(float(share[1]) for share in shares if share)


@pytest.fixture
def call_shares(target):
    return target(GCC, "call_shares.c")


def test_widths_are_the_periods_of_one_event(perflet):
    stderr = perflet("flamegraph", *small_recording().write(), "-o", "out.svg").stderr
    assert "only cpu-clock" in stderr

    boxes = dict(boxes_in())
    parse = boxes[f"parse (perf-{PID}.map, 60.00%)"]
    print_ = boxes[f"print (perf-{PID}.map, 30.00%)"]
    assert float(parse["width"]) == pytest.approx(0.6 * GRAPH_WIDTH, abs=1.1)
    assert float(print_["x"]) - float(parse["x"]) == pytest.approx(0.6 * GRAPH_WIDTH, abs=0.1)
    assert parse["y"] == print_["y"] and parse["class"].startswith("jit")


def test_a_rare_deep_stack_does_not_set_the_height(perflet):
    for period, rows in [(2, 20), (20, 102)]:
        recording = MadeRecording().add("main", 1000).add("main" + ";deep" * 100, period)
        perflet("flamegraph", *recording.write(), "-o", "out.svg")
        assert len(boxes_in()) == rows


def test_long_names_lose_parameters_and_scopes_first(perflet):
    name = "net::detail::Server<std::string>::handle(net::Request const&, std::string const&)"
    recording = MadeRecording().add(name, 85).add(f"a;{name}", 10).add(f"b;{name}", 5)
    perflet("flamegraph", *recording.write(), "-o", "out.svg")
    labels = {text.text for text in ElementTree.parse("out.svg").iter(f"{SVG}text")}
    assert {name, "Server::handle", "handle"} < labels


def test_without_a_command_shared_options_select(perflet):
    reading = [*small_recording().write(), "-o", "out.svg"]
    for options, name in [
        (["-t", PID + 1], "worker"),
        (["--comms", "pool 1"], "worker"),
        (["-e", "page-faults*"], "print"),
    ]:
        perflet("flamegraph", *reading, *options)
        assert share_of(name) == 100


def test_diff_draws_both_recordings(perflet):
    before = MadeRecording().add("main;gone", 500).add("main;kept", 500)
    before.write("old.data")
    after = MadeRecording(before.functions).add("main;kept", 5).add("main;new", 5)
    perflet("flamegraph", *after.write(), "--diff", "old.data", "-o", "out.svg")

    styles = [(title.split()[0], box["class"]) for title, box in boxes_in()]
    assert styles[:3] == [("main", "same"), ("kept", "same"), ("new", "more4")]
    assert styles[3:] == [("main", "same"), ("gone", "less4"), ("kept", "same")]


def test_diff_never_compares_different_events(perflet):
    MadeRecording().add("main", 1, event=PAGE_FAULTS).write("old.data")
    reading = MadeRecording().add("main", 1).write()
    stderr = perflet("flamegraph", *reading, "--diff", "old.data", status=1).stderr
    assert "old.data has no samples of cpu-clock" in stderr
    assert not Path("flamegraph.html").exists()


def test_names_stay_text(perflet):
    perflet("flamegraph", *hostile_recording().write(), "-o", "out.svg")
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.parse("out.svg").iter()}
    assert tags == {"svg", "style", "rect", "title", "text", "tspan"}
    assert any(title.startswith("</script><img id=injected") for title, _ in boxes_in())
    assert Path("out.svg").read_text().replace("\n", "").isprintable()


def test_the_page_is_the_same_for_any_jobs(perflet):
    reading = small_recording().write()
    pages = {perflet("flamegraph", *reading, "--jobs", jobs, "-o", "-").stdout for jobs in (1, 4)}
    assert len(pages) == 1


def test_a_command_is_recorded_with_whole_stacks(perflet, call_shares):
    perflet(*DRAW, "--", call_shares, 400)
    assert share_of("main") > 95 and share_of("heavy") == pytest.approx(75, abs=15)
    styles = {title.split()[0]: box["class"][:-1] for title, box in boxes_in()}
    assert (styles["heavy"], styles["spin_until"]) == ("native", "inlined")

    drawn = Path("out.svg").read_text()
    perflet("flamegraph", "-o", "out.svg")
    assert Path("out.svg").read_text() == drawn


def test_with_a_command_shared_options_are_those_of_record(perflet, call_shares):
    perflet(*DRAW, "-i", "kept.data", "-c", 5_000_000, "--call-graph", "dwarf,64", call_shares, 100)
    assert sorted(os.listdir()) == ["cache", "kept.data", "out.svg"]
    assert set(perflet("script", "-i", "kept.data", "-F", "period").stdout.split()) == {"5000000"}
    assert share_of(r"\[truncated\]") > 90


def test_a_running_process(perflet, tool, call_shares):
    process = tool(call_shares).start(60_000)
    process.wait_for("ready")
    perflet(*DRAW, "-p", process.pid, "--", "sleep", 0.5)
    assert share_of("main") == 100


def test_a_failed_command_is_drawn_and_its_status_wins(perflet, call_shares):
    perflet(*DRAW, "sh", "-c", f"{call_shares} 100; exit 7", status=7)
    assert share_of("heavy") > 0


def test_an_interrupted_command_is_drawn(perflet, call_shares):
    process = perflet.start(*DRAW, "sh", "-c", f"{call_shares} 100; echo spun >&2; exec sleep 60")
    process.wait_for("spun")
    process.send_signal(signal.SIGINT)
    process.finish()
    assert share_of("heavy") > 0


def test_no_samples(perflet):
    assert "nothing to draw" in perflet(*DRAW, "-c", 10**12, "true", status=1).stderr
    assert not Path("out.svg").exists()


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("-a", 2, "there is no command"),
        ("-c app", 2, "--count: it says how to record"),
        ("-b touch started", 2, "`-b` is not supported"),
        ("-o perf.data", 2, "would replace the recording"),
        ("-i new.data -o new.data touch started", 2, "would replace the recording"),
        ("-i new.data --diff perf.data -o perf.data", 2, "would replace the recording"),
        ("--diff perf.data touch started", 2, "would replace the recording"),
        ("--diff missing touch started", 1, "cannot open missing"),
        ("-o missing/out.html touch started", 1, "cannot create"),
        ("-o out.png touch started", 2, "a flame graph is .html or .svg"),
        ("perf.data", 2, "a recording is named with -i"),
        ("-o - touch started", 2, "must name files"),
    ],
)
def test_mistakes_are_found_before_anything_is_done(perflet, arguments, status, message):
    Path("perf.data").write_text("earlier")
    assert message in perflet("flamegraph", *arguments.split(), status=status).stderr
    assert os.listdir() == ["perf.data"] and Path("perf.data").read_text() == "earlier"
