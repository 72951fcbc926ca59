"""`script` and `report` beside perf 6.12's, on recordings of real programs and on the corpus."""

import re

import pytest

from builds import TARGETS
from perf_data import manifest
from scripts import CUT, rows_of, stacks_in

PROGRAMS = {
    "clang": ["clang++-22", "-O2", "-c", TARGETS / "objects.cpp", "-o", "/dev/null"],
    "python": ["/usr/bin/python3", TARGETS / "busy.py", 0.3],
    "node": ["node", TARGETS / "hot_functions.js", 10],
    "rustc": ["/usr/bin/rustc", "-O", TARGETS / "panics.rs"],
}


@pytest.fixture(params=PROGRAMS)
def record(request, new_perf):
    options = ["-q", "--no-bpf-event", "-e", "cpu-clock", "-F", 499, "-o", "perf.data"]
    return lambda *more: new_perf("record", *options, *more, *PROGRAMS[request.param])


def is_named_alike(ours, theirs):
    """The exceptions are those that test_names.py shows perflet to be right in."""
    ends_its_function = theirs.offset in ("0", None) and ours.offset is not None
    is_mangled = theirs.symbol.startswith(("_R", "_Z"))
    is_in_stub = "plt" in ours.symbol
    return ours.module == theirs.module and (
        ours == theirs or ends_its_function or is_mangled or is_in_stub
    )


def both_scripts(perflet, new_perf):
    ours = stacks_in(perflet("script", "--no-inline").stdout)
    theirs = stacks_in(new_perf("script", "--no-inline", "--max-stack", 1000).stdout)
    assert len(ours) > 20 and [line for line, _ in ours] == [line for line, _ in theirs]
    return [(our, their) for (_, our), (_, their) in zip(ours, theirs)]


def test_chains_are_perfs(perflet, new_perf, record):
    record("-g")
    unlike = []
    for ours, theirs in both_scripts(perflet, new_perf):
        # perf drops the whole of a chain that has a stray word which looks like a context.
        if theirs:
            ours, theirs = ([it for it in frames if it.address != CUT] for frames in (ours, theirs))
            assert [frame.address for frame in ours] == [frame.address for frame in theirs]
            assert is_named_alike(ours[0], theirs[0])
            unlike += [pair for pair in zip(ours, theirs) if not is_named_alike(*pair)]

    # perf can name a stray word after a symbol that does not reach it.
    assert len(set(unlike)) < 10 and all(our.symbol == "[unknown]" for our, _ in unlike), unlike


def test_unwound_stacks_have_perfs_frames_and_reach_their_start(perflet, new_perf, record):
    record("--call-graph", "dwarf,65528", "-m", "8M")
    pairs = both_scripts(perflet, new_perf)
    agreeing = 0
    for ours, theirs in pairs:
        by_address = {frame.address: frame for frame in ours}
        found = [frame for frame in theirs if frame.address != CUT and frame.module != "[unknown]"]
        agreeing += all(frame.address in by_address for frame in found)
        for frame in found:
            assert is_named_alike(by_address.get(frame.address, frame), frame)
    assert agreeing > 0.9 * len(pairs)

    note = perflet("script", "-v", "--no-inline").stderr
    assert sum(map(float, re.findall(r"([\d.]+)% have stacks that stop", note))) < 5, note


def named_rows(report):
    """perf gives unnamed code two rows, and a call that ends a function to the next."""
    rows = rows_of(report)
    return {row for row in rows if not re.search(r"\] (0x)?[0-9a-f]{16}$|\] _R|\] _Z|plt$", row)}


def test_percentages_are_perfs(perflet, new_perf, record):
    record()
    for keys in "comm,dso,sym", "dso":
        ours, theirs = (
            t("report", "--stdio", "-n", "-s", keys).stdout for t in (perflet, new_perf)
        )
        assert named_rows(theirs) and named_rows(theirs) <= named_rows(ours)


def test_output_is_the_same_on_any_number_of_threads(perflet, record):
    record("--call-graph", "dwarf", "-F", 2999, "-m", "8M")
    for command in ["script"], ["script", "--json"], ["report"]:
        results = [perflet(*command, "--jobs", jobs) for jobs in (1, 2, 7)]
        assert len({(result.stdout, result.stderr) for result in results}) == 1


def test_corpus_percentages_are_perfs(perflet, new_perf, corpus):
    compared = 0
    for row in manifest(corpus):
        # perf makes up samples from hardware traces, and gives a group one table.
        if re.search("AUXTRACE|GROUP_DESC|group-read", row["traits"]) or row["samples"] == "0":
            continue
        # Their modules are all at 0, since their addresses were hidden, and perf picks the last.
        if row["path"] in ("simpleperf/perf.data", "simpleperf/perf_b.data"):
            continue
        command = ["report", "--stdio", "-f", "-i", corpus / row["path"], "-n", "-s", "dso"]
        command += ["--no-children", "-g", "none"]
        ours = perflet(*command)
        theirs = new_perf(*command, "--no-branch-stack", status=None)
        if theirs.returncode == 0 and rows_of(theirs.stdout):
            assert rows_of(ours.stdout) == rows_of(theirs.stdout), row["path"]
            compared += 1
    assert compared > 30
