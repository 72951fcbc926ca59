"""Counters, sums, histograms and the log of <perflet.h>."""

import json
import os
import re

import pytest

from recordings import scriptlet

pytestmark = pytest.mark.root

SUMMARIES = ["-e", scriptlet("summaries")]


@pytest.mark.guest
def test_exact_in_many_processes(perflet, epoll_calls):
    run = perflet("record", "--summary=json", *SUMMARIES, epoll_calls, 101, "children", 8)
    summaries = json.loads(run.stdout)

    assert summaries["calls"] == [{"key": {}, "count": 808}]
    assert summaries["by_name"] == [
        {"key": {"comm": "epoll_calls", "parity": parity, "call": "epoll_pwait"}, "count": count}
        for parity, count in [("EVEN", 408), ("ODD", 400)]
    ]
    (result,) = summaries["by_result"]
    assert result["key"]["error"] in ["EBADF", "EINVAL"]  # Kernels differ in what they check first.
    assert (result["key"]["note"], result["count"]) == ('a "b"\n\x1b\ufffd', 808)
    assert summaries["offsets"] == [{"key": {"sign": "-"}, "sum": -8 * sum(range(101))}]

    for bar in summaries["spread"][0]["bars"]:
        lowest = -1 if bar["min"] is None else bar["min"]
        assert bar["count"] == 8 * sum(lowest <= value <= bar["max"] for value in range(-1, 100))
    (latency,) = summaries["latency"]
    assert latency["count"] == summaries["spread"][0]["count"] == 808
    assert latency["bars"][0]["min"] > 0


def test_exact_under_contention(perflet, epoll_calls):
    run = perflet("record", "--summary=json", *SUMMARIES, epoll_calls, 16000, "threads", 8)
    assert {row["count"] for row in json.loads(run.stdout)["by_descriptor"]} == {8}
    assert "warning" not in run.stderr


def test_tables_and_charts(perflet, epoll_calls):
    text = perflet("record", *SUMMARIES, epoll_calls, 9).stdout
    assert "calls: 9\n" in text
    assert re.search(r"EVEN +epoll_pwait +5  #{40}\n.*ODD +epoll_pwait +4  #{32}\n", text)
    assert re.search(r"\n +4  to +7  4  #{40}\n", text)
    assert "\x1b" not in text and os.listdir() == []


def test_long_tables_are_cut(perflet, epoll_calls):
    def descriptors(*options):
        text = perflet("record", *options, *SUMMARIES, epoll_calls, 60).stdout
        return text.partition("by_descriptor:\n")[2].partition("\n\n")[0].splitlines()[1:]

    *rows, rest = descriptors()
    assert len(rows) == 50 and "and 10 more keys, with a count of 10" in rest
    assert len(descriptors("--summary=full")) == 60


@pytest.mark.guest
def test_text_from_a_map_fits_the_stack(perflet, epoll_calls):
    run = perflet("record", "--summary=json", "-e", scriptlet("text_keys"), epoll_calls, 3)
    assert json.loads(run.stdout) == {
        "alone": [{"key": {"text": "epoll_calls"}, "sum": 6}],
        "unaligned": [{"key": {"first": 1, "text": "epoll_calls"}, "count": 3}],
    }


def test_a_full_map_is_reported(perflet, epoll_calls):
    run = perflet("record", "--clang-opt=-DPERFLET_MAX_KEYS=100", *SUMMARIES, epoll_calls, 111)
    assert "`by_descriptor` had no room for 11 updates" in run.stderr


def test_log_comes_before_the_summaries(perflet, epoll_calls):
    lines = perflet("record", *SUMMARIES, "--set", "logs=1", epoll_calls, 5000).stdout.splitlines()
    assert lines[:5000] == [f"fd {fd} of epoll_calls" for fd in range(1000, 6000)]
