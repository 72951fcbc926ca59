"""`perflet report`, and the reader behind every command."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import wait_until
from perf_data import manifest
from scripts import count_in

BUSY = ["sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"]
RECORD = ["record", "-q", "--no-bpf-event", "-e", "cpu-clock:u"]


def test_corpus_has_the_records_that_its_manifest_lists(perflet, corpus):
    for row in manifest(corpus):
        result = perflet("report", "--stats", "-f", "-i", corpus / row["path"])
        counts = count_in(result.stdout, "TOTAL"), count_in(result.stdout, "SAMPLE")
        assert (counts, result.stderr) == ((int(row["records"]), int(row["samples"])), ""), row


def test_corpus_statistics_are_perfs(perflet, new_perf, corpus):
    compared = 0
    for row in manifest(corpus):
        command = ["report", "--stats", "-f", "-i", corpus / row["path"]]
        theirs = new_perf(*command, status=None)
        if theirs.returncode == 0 and "failed to process" not in theirs.stderr:
            assert perflet(*command).stdout == theirs.stdout, row["path"]
            compared += 1
    assert compared > 40


def test_corpus_headers_are_perfs(perflet, new_perf, corpus):
    def comparable(text):
        """perf takes the names in brackets from the machine that it runs on."""
        text = re.sub(r"(type|config) = (\w+) \([^()]*\)", r"\1 = \2", text)
        return re.sub(r"# unknown feature \d+\n", "", text)

    compared = 0
    for row in manifest(corpus):
        command = ["report", "--header-only", "-f", "-i", corpus / row["path"]]
        ours = perflet(*command)
        theirs = new_perf(*command, status=None)

        # perf gives up on the sections that follow an empty one.
        if theirs.returncode == 0 and "(null)" not in theirs.stdout:
            assert comparable(ours.stdout) == comparable(theirs.stdout), row["path"]
            compared += 1
    assert compared > 40


@pytest.mark.root
@pytest.mark.parametrize(
    "options",
    [[], ["-z"], ["--threads"], ["-k", "monotonic"], ["-e", "{task-clock,page-faults}:S"]],
    ids=["plain", "compressed", "directory", "clock", "group"],
)
def test_fresh_recording_is_reported_as_perf_does(perflet, new_perf, options):
    new_perf(*RECORD, *options, "-o", "perf.data", "--", *BUSY)

    for question in (["--stats"], ["--header-only"], ["--header-only", "-I"]):
        command = ["report", *question, "-i", "perf.data"]
        assert perflet(*command).stdout == new_perf(*command).stdout


@pytest.mark.root
def test_counts_of_perf_stat_are_read(perflet, new_perf):
    new_perf("stat", "record", "-e", "task-clock", "-o", "perf.data", "--", "true")

    assert count_in(perflet("report", "--stats").stdout, "STAT") == 1
    assert "# contains stat data\n" in perflet("report", "--header-only").stdout


@pytest.mark.root
def test_either_layout_is_read_from_a_pipe(perflet, new_perf):
    new_perf(*RECORD, "-o", "perf.data", "--", *BUSY)
    pipe = new_perf("inject", "-i", "perf.data", "-o", "-", text=False).stdout
    expected = count_in(perflet("report", "--stats").stdout, "SAMPLE")
    assert expected > 0

    for content in (pipe, Path("perf.data").read_bytes()):
        stats = perflet("report", "--stats", "-i", "-", input=content, text=False).stdout
        assert count_in(stats.decode(), "SAMPLE") == expected


@pytest.mark.root
def test_killed_recording_is_recovered(perflet, new_perf):
    spin = ["sh", "-c", "while :; do :; done"]
    recorder = new_perf.start(*RECORD, "-m", "1", "-o", "perf.data", "--", *spin)
    output = Path("perf.data")
    wait_until(lambda: output.exists() and output.stat().st_size > 20_000, timeout=30)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()

    result = perflet("report", "--stats")
    assert count_in(result.stdout, "SAMPLE") > 100
    assert "perf.data was not finished" in result.stderr


@pytest.mark.root
def test_another_users_recording_needs_force(perflet, new_perf):
    new_perf(*RECORD, "-o", "perf.data", "--", "true")
    os.chown("perf.data", 12345, 12345)

    assert "neither you nor root" in perflet("report", "--stats", status=1).stderr
    perflet("report", "--stats", "-f")
    perflet("report", "--stats", env={"SUDO_UID": "12345"})


@pytest.mark.parametrize(
    "content, complaint",
    [
        (None, "cannot open perf.data"),
        (b"", "perf.data: it is empty"),
        (b"#!/bin/sh\necho hello\n", "perf.data: it is not a perf.data recording"),
        (b"PERFILE2\x68" + bytes(40), "perf.data: offset 0x0: the header runs past the end"),
    ],
)
def test_bad_input_is_explained(perflet, content, complaint):
    if content is not None:
        Path("perf.data").write_bytes(content)
    assert complaint in perflet("report", "--stats", status=1).stderr


def test_perfs_other_options_are_refused(perflet):
    assert "perf's option `--tui` is not supported" in perflet("report", "--tui", status=2).stderr
