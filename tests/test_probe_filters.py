"""`--filter` after a probe, and the closing line."""

import re
from errno import ENOENT

import pytest

from builds import GCC
from probes import events, fields_of, values_of

pytestmark = pytest.mark.root

PROBE = "handle_request%call id req->len req->path:string req->state req->method"

# Each filter, and the same in Python.
FILTERS = {
    "len > 4096": lambda len, **_: len > 4096,
    "len < 0 || (id & 3) == 1": lambda len, id, **_: len < 0 or id & 3 == 1,
    "state == STATE_CLOSED": lambda state, **_: state == -3,
    "retval != -ENOENT": lambda retval, **_: retval != -ENOENT,
    'path == "/index.htm"': lambda path, **_: path == "/index.htm",
    'method != "GET" && len': lambda method, len, **_: method != "GET" and len,
    'path == ""': lambda path, **_: path == "",
    'path ~ "/etc/*.conf"': lambda path, **_: re.fullmatch(r"/etc/.*\.conf", path),
    'path !~ "*.htm?"': lambda path, **_: not re.fullmatch(r".*\.htm.", path),
}


@pytest.mark.parametrize("expression", FILTERS)
def test_filter_keeps(trace, server, expression):
    run = trace(*events(server, PROBE), "--filter", expression, "--", server)
    calls = run.said("handle_request")
    assert run.hits == [call for call in calls if FILTERS[expression](**fields_of(call))]
    assert 0 < len(run.hits) < len(calls)


def test_pointer_compared_with_text_is_read_as_text(trace, server):
    probe = events(server, "handle_request id where=req->path")
    run = trace(*probe, "--filter", 'where == "/etc/hosts"', "--", server)
    assert run.hits == ['handle_request id=3 where="/etc/hosts"']


def test_each_probe_has_its_own_filter(trace, server):
    first = [*events(server, "first=handle_request id"), "--filter", "id == 0"]
    last = [*events(server, "last=handle_request id"), "--filter", "id == 7"]
    assert trace(*first, *last, "--", server).hits == ["first id=0", "last id=7"]


def test_scoped_enumerator(trace, target):
    binary = target("g++ -g -O2", "names.cpp")
    probe = events(binary, "closed=change state n")
    run = trace(*probe, "--filter", "state == State::Closed", "--", binary)
    assert run.hits == run.said("closed")


@pytest.mark.parametrize("limit", ["12.5ms", "12500us", "0.0125s", "12500000ns"])
def test_time_units(trace, target, limit):
    binary = target(GCC, "naps.c")
    run = trace(*events(binary, "nap%call id"), "--filter", f"duration > {limit}", "--", binary)

    naps = list(map(fields_of, run.said("nap")))
    surely = {nap["id"] for nap in naps if nap["inside"] > 12_500_000}
    perhaps = {nap["id"] for nap in naps if nap["outside"] > 12_500_000}
    assert {1, 4} <= surely <= set(values_of(run.hits, "id")) <= perhaps


def test_hit_is_dropped_only_if_the_filter_comes_to_an_unread_argument(trace, target):
    binary = target(GCC, "faults.c")
    probe = events(binary, "inspect id item->size")
    run = trace(*probe, "--filter", "id == 3 || size < 80", "--", binary)
    assert values_of(run.hits, "id") == [1, 2, 3, 4, 5, 7]


@pytest.mark.parametrize(
    "expression, phrases",
    [
        ("lenght > 1", ["lenght", "len"]),
        ("state == STATE_SHUT", ["STATE_SHUT"]),
        ("len >", ["len >"]),
        ('path == "open', ['"open']),
    ],
)
def test_bad_filter(refusal, server, expression, phrases):
    stderr = refusal(*events(server, PROBE), "--filter", expression, status=(1, 2))
    for phrase in phrases:
        assert re.search(rf"{re.escape(phrase)}(?!\w)", stderr)


def test_closing_line_counts_the_hits_that_were_dropped_too(trace, target):
    binary = target(GCC, "naps.c")
    run = trace(*events(binary, "instant n"), "--filter", "n < 10", "--", binary)
    assert len(run.hits) == 10

    line = r"perf_bpf_probe:instant: 5000 hits, which cost about ([\d.]+) ms \(([\d.]+) us each\)"
    milliseconds, each = map(float, re.search(line, run.stderr).groups())
    assert milliseconds == pytest.approx(5 * each, rel=0.2, abs=1)
