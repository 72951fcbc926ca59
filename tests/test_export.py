"""`perflet export`, against made-up recordings, a program of known shape, and pprof."""

import gzip
import json
import os
import pty
import re
from collections import Counter
from pathlib import Path

import pytest

from builds import GCC, line_of
from made_recordings import (
    HOSTILE_NAMES,
    PID,
    MadeRecording,
    hostile_recording,
    small_recording,
    waiting_recording,
)
from naming import build_id_of
from perf_data import manifest

FORMATS = ["folded", "pprof", "firefox"]

SMALL = """\
app;main;parse 20000000
app;main;parse;read 40000000
app;main;print;read 30000000
pool_1;worker;sort;sort 10000000
"""


@pytest.fixture
def export(perflet):
    return lambda format, *args, **options: perflet("export", "--format", format, *args, **options)


@pytest.fixture
def pprof(tool, export, scratch):
    """What the real pprof says of the export of a recording."""
    go = tool("go", GOCACHE=str(scratch / "go-cache"), HOME=str(scratch))

    def run(reading, *options):
        export("pprof", *reading, "-o", "out.pb.gz")
        return go("tool", "pprof", "-symbolize=none", *options, "out.pb.gz").stdout

    return run


@pytest.fixture
def firefox(export):
    def run(*reading):
        return checked(json.loads(export("firefox", *reading).stdout))

    return run


@pytest.fixture
def real(perflet, target):
    """The program, which has been recorded."""
    program = target(GCC, "call_shares.c")
    perflet("record", "-e", "cpu-clock:u", "-F", 500, "--call-graph", "dwarf,16384", program, 300)
    return program


def checked(profile):
    """Checks what the profiler relies on."""
    threads = profile["threads"]
    assert len({thread["tid"] for thread in threads}) == len(threads)
    assert all(n == 1 for n in Counter(it["pid"] for it in threads if it["isMainThread"]).values())
    for thread in threads:
        for table in (it for it in thread.values() if isinstance(it, dict)):
            assert {len(it) for it in table.values() if isinstance(it, list)} == {table["length"]}
        assert thread["samples"]["time"] == sorted(thread["samples"]["time"])
        assert all(it is None or it < at for at, it in enumerate(thread["stackTable"]["prefix"]))
    return profile


def frames_of(thread, stack):
    """From the outermost."""
    stacks = thread["stackTable"]
    frames = []
    while stack is not None:
        frames.insert(0, stacks["frame"][stack])
        stack = stacks["prefix"][stack]
    return frames


def function_text(thread, frame, column="name"):
    return thread["stringArray"][thread["funcTable"][column][thread["frameTable"]["func"][frame]]]


def weights_of(thread):
    weights = Counter()
    for stack, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"]):
        weights[";".join(function_text(thread, it) for it in frames_of(thread, stack))] += weight
    return weights


def folded_weights(text):
    return {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in text.splitlines()}


def test_folded_stacks_are_of_one_event(export):
    reading = small_recording().write()
    first = export("folded", *reading)
    assert first.stdout == SMALL
    assert "only cpu-clock" in first.stderr and "page-faults" in first.stderr

    second = export("folded", *reading, "--event", "page-faults*")
    assert (second.stdout, second.stderr) == ("app;main;print 7\n", "")


def test_selection(export):
    reading = small_recording().write()
    assert export("folded", *reading, "--tid", PID + 1).stdout == SMALL.splitlines(True)[3]
    assert (
        export("folded", *reading, "--time", ",1.0105").stdout == "app;main;parse;read 10000000\n"
    )
    assert "no samples that" in export("folded", *reading, "-c", "nobody", status=1).stderr


def test_frames_without_names_merge(export):
    recording = MadeRecording().add("main;a", 1).add("main;b", 2)
    del recording.functions[b"a"], recording.functions[b"b"]
    assert export("folded", *recording.write()).stdout == f"app;main;[perf-{PID}.map] 3\n"


def test_inlined_calls_are_shown_unless_refused(export, real):
    assert ";main;heavy;spin_until " in export("folded").stdout
    plain = export("folded", "--no-inline").stdout
    assert ";main;heavy " in plain and "spin_until" not in plain


def test_cut_stacks_have_a_marked_root(perflet, export, target):
    program = target(GCC, "call_shares.c")
    perflet("record", "-e", "cpu-clock:u", "--call-graph", "dwarf,4096", program, 100)
    stacks = [stack for stack in folded_weights(export("folded").stdout) if ";heavy;spin" in stack]
    assert stacks and all(it.startswith("call_shares;[truncated];heavy;") for it in stacks)


def test_pprof_keeps_events_and_threads_apart(pprof):
    reading = small_recording().write()
    top = pprof(reading, "-top")
    assert "Type: cpu-clock" in top and "of 100ms total" in top
    assert re.search(r"70ms +70.00% +70.00% +70ms +70.00% +read\n", top)
    assert re.search(r"20ms +20.00% +90.00% +60ms +60.00% +parse\n", top)

    assert "of 80 total" in pprof(reading, "-top", "-sample_index=0")
    assert "of 7 total" in pprof(reading, "-top", "-sample_index=3")
    assert "for 10ms," in pprof(reading, "-top", "-tagfocus=comm=pool 1")
    assert "for 10ms," in pprof(reading, "-top", f"-tagfocus=tid={PID + 1}")


def test_pprof_has_build_ids_and_inlined_lines(pprof, real):
    raw = pprof([], "-raw")
    assert re.search(rf"\n1: \S+ {real} {build_id_of(real)} \[FN\]\[FL\]\[LN\]\[IN\]", raw)

    hot = line_of("call_shares.c", "The hot line")
    assert re.search(rf"spin_until \S+/call_shares.c:{hot} .*\n +heavy \S+/call_shares.c:", raw)


def test_firefox_has_a_track_for_each_thread_and_event(firefox):
    threads = firefox(*small_recording().write())["threads"]
    assert [(it["name"].split(" (")[0], it["samples"]["weightType"]) for it in threads] == [
        ("app", "tracing-ms"),
        ("pool 1", "tracing-ms"),
        ("app", "samples"),
    ]
    assert [weights_of(it) for it in threads] == [
        {"main;parse;read": 40, "main;parse": 20, "main;print;read": 30},
        {"worker;sort;sort": 10},
        {"main;print": 7},
    ]
    assert threads[1]["samples"]["time"] == list(range(70, 80))
    assert "page-faults" in threads[2]["name"]


def test_firefox_has_inlined_frames_lines_and_libraries(firefox, real):
    profile = firefox()
    thread = max(profile["threads"], key=lambda it: it["samples"]["length"])
    table = thread["frameTable"]
    ((hottest, _),) = Counter(thread["samples"]["stack"]).most_common(1)
    outer, inner = frames_of(thread, hottest)[-2:]

    assert function_text(thread, inner) == "spin_until"
    assert function_text(thread, inner, "fileName").endswith("/call_shares.c")
    assert table["line"][inner] == line_of("call_shares.c", "The hot line")
    assert (table["inlineDepth"][outer], table["inlineDepth"][inner]) == (0, 1)
    assert profile["meta"]["categories"][table["category"][inner]]["name"] == "Inlined"

    symbols, symbol = thread["nativeSymbols"], table["nativeSymbol"][inner]
    assert thread["stringArray"][symbols["name"][symbol]] == function_text(thread, outer)
    assert profile["libs"][symbols["libIndex"][symbol]]["path"] == str(real)
    assert 0 < table["address"][inner] - symbols["address"][symbol] < 256


def test_names_stay_text(export, pprof, firefox):
    reading = hostile_recording().write()
    folded = export("folded", *reading, text=False).stdout.decode()
    assert len(folded.splitlines()) == len(HOSTILE_NAMES)
    for line in folded.splitlines():
        assert line.isprintable() and line.count(";") == 2 and line.endswith(" 1000")
        assert line.startswith(r"a_b:c\x0ad_7</b>;main;")

    top = pprof(reading, "-top")
    assert r"\x1b[31mred\x07" in top and top.replace("\n", "").isprintable()

    (thread,) = firefox(*reading)["threads"]
    assert "quote\"'\\;semicolon 1" in thread["stringArray"]
    assert all(text.isprintable() for text in [thread["name"], *thread["stringArray"]])


@pytest.mark.parametrize("format", FORMATS)
def test_compressed_output_is_the_same_for_any_jobs(export, format):
    """Folded stacks of this size are written in several parts."""
    recording = MadeRecording()
    for at in range(6000):
        recording.add(f"main;{'long' * 100}{at}", at + 1, thread=at % 5)
    reading = recording.write()

    export(format, *reading, "--jobs", 1, "-o", "one.gz")
    export(format, *reading, "--jobs", 4, "-o", "four.gz")
    packed = Path("one.gz").read_bytes()
    assert packed == Path("four.gz").read_bytes()
    plain = export(format, *reading, text=False).stdout
    assert plain == (packed if format == "pprof" else gzip.decompress(packed))
    assert len(gzip.decompress(packed)) > 2 << 20


@pytest.mark.parametrize("output", ["perf.data", "./symfs/../perf.data", "link", "hard"])
def test_the_input_is_never_replaced(export, output):
    reading = small_recording().write()
    before = Path("perf.data").read_bytes()
    os.symlink("perf.data", "link")
    os.link("perf.data", "hard")
    assert "would replace" in export("folded", *reading, "-o", output, status=2).stderr
    assert Path("perf.data").read_bytes() == before


def test_a_failure_leaves_earlier_output_alone(export):
    Path("out").write_text("earlier")
    Path("perf.data").write_text("not a recording")
    export("firefox", "-o", "out", status=1)
    assert Path("out").read_text() == "earlier" and sorted(os.listdir()) == ["out", "perf.data"]


def test_wrong_usage(perflet, export):
    reading = small_recording().write()
    assert "--format" in perflet("export", *reading, status=2).stderr
    assert "`svg` is not" in export("svg", *reading, status=2).stderr

    screen, terminal = pty.openpty()
    with open(screen), open(terminal):
        assert "terminal" in export("pprof", *reading, stdout=terminal, status=2).stderr


def test_every_format_takes_the_corpus(export, corpus):
    exported = 0
    for row in manifest(corpus):
        reading = ["-f", "-i", corpus / row["path"], "--no-inline"]
        folded = export("folded", *reading, status=(0, 1))
        if folded.returncode != 0:
            continue
        assert all(folded_weights(folded.stdout).values())
        checked(json.loads(export("firefox", *reading).stdout))
        assert gzip.decompress(export("pprof", *reading, text=False).stdout)
        exported += 1
    assert exported > len(manifest(corpus)) / 2


def test_pprof_opens_at_wall_time_and_keeps_its_parts(pprof):
    reading = waiting_recording().write()
    top = pprof(reading, "-top", "-unit=ms", f"-tagfocus=tid={PID + 9}")
    assert "Type: wall-time" in top
    assert re.search(r" 850ms .*\[blocked\]", top) and re.search(r" 1000ms .* main", top)
    assert "of 50ms total" in pprof(reading, "-top", "-sample_index=runnable-time")


def test_firefox_has_a_track_of_wall_time_for_each_thread(firefox):
    tracks = firefox(*waiting_recording().write())["threads"]
    assert [track["name"] for track in tracks].count("app (wall-time)") == 9 == len(tracks) - 1
    samples = next(track for track in tracks if track["tid"] == str(PID + 9))["samples"]
    assert sum(samples["weight"]) == 1000 and sum(samples["threadCPUDelta"]) == 100 * 10**6
