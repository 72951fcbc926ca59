"""`%return` and `%call` fire once for each call that returns, and do the program no harm."""

import re

import pytest

from builds import CLANG, GCC, LLD
from probes import events, fields_of, hit_of, values_of

pytestmark = pytest.mark.root

ONE_THREAD = [
    "recursive",
    "deep",
    "direct_tail",
    "chained_tail",
    "indirect_tail",
    "library_tail",
    "switching",
    "unlikely",
    "jumping",
    "landing",
]


@pytest.mark.parametrize("function", ONE_THREAD)
def test_ways_to_end_a_call(trace, target, function):
    probes = [f"shared=yes;{function}%call n", f"{function}%return $retval"]
    run = trace.program(target(GCC, "returns.c"), *probes)
    assert run.hits_of(function) == run.said(function)
    assert run.hits_of(f"{function}__return") == run.said_returns(function)


@pytest.mark.parametrize(
    "compiler",
    ["gcc -g -O0", f"{GCC} -fno-plt -fcf-protection", f"{CLANG} {LLD}", "clang-22 -g -Os -no-pie"],
)
def test_other_builds(trace, target, compiler):
    probes = [f"{function}%call n $retval" for function in ONE_THREAD]
    run = trace.program(target(compiler, "returns.c"), *probes)
    for function in ONE_THREAD:
        assert run.hits_of(function) == run.said(function)


def test_result_of_a_changed_function_is_doubted(trace, target):
    run = trace.program(target(GCC, "changed_call.c"), "doubled%return", "unchanged%return")
    (warning,) = run.warnings
    assert "GCC has changed how doubled is called" in warning


@pytest.fixture
def tail_calls(target):
    return target(GCC, "tail_calls.c")


@pytest.mark.guest
@pytest.mark.parametrize("probe", ["to_helper%call", "to_memset%call $retval"])
def test_exact_result_with_no_other_caller_trapped(trace, tail_calls, probe):
    run = trace.program(tail_calls, probe)
    name = probe.partition("%")[0]
    assert [fields_of(hit)["retval"] for hit in run.hits] == values_of(run.said(name), "retval")
    assert "with no hit" not in run.stderr and "slows every caller" not in run.stderr


@pytest.mark.parametrize("probe", ["to_common%call", "shared=no;to_common%call $retval"])
def test_shared_function_is_spared(trace, tail_calls, probe):
    run = trace.program(tail_calls, probe)
    (hit,) = run.hits
    assert "[unread: retval" in hit
    assert "with no hit" not in run.stderr
    assert ("jumping to `common`" in run.stderr) == ("shared" not in probe)


def test_shared_function_is_trapped_for_what_a_filter_needs(trace, tail_calls):
    run = trace(*events(tail_calls, "to_common%call"), "--filter", "duration > 0", "--", tail_calls)
    assert run.hits == run.said("to_common")
    assert "slows every caller of `common`" in run.warnings[0]


def test_each_trap_counts_once_and_apart_from_the_hits(trace, tail_calls):
    run = trace.program(tail_calls, "shared=yes;both=to_common*%call")
    line = r"both: 2 hits, which cost about [\d.]+ us \(.*\), and 1000 traps with no hit, which"
    assert re.search(line, run.stderr)
    assert "slows every caller" not in run.stderr


def test_threads(trace, target):
    run = trace.program(target(GCC, "returns.c"), "threaded%call n")
    assert sorted(run.hits) == sorted(run.said("threaded"))
    assert len(run.recording.count_by("tid")) == 8


@pytest.mark.parametrize("compiler", ["g++ -g -O0", "g++ -g -O2", "clang++-22 -g -O2"])
def test_exceptions_pass_through(trace, target, compiler):
    binary = target(compiler, "exceptions.cpp")
    run = trace.program(binary, "passing%call n", "nested%call n", "nested%return")
    assert run.hits_of("passing", "nested") == run.said("passing", "nested")
    assert run.hits_of("nested__return") == run.said_returns("nested")


@pytest.mark.parametrize("flags", ["", "-gcflags=-N"], ids=["optimised", "unoptimised"])
def test_go(trace, target, flags):
    run = trace.program(
        target(f"/usr/bin/go build {flags}", "goroutines.go"),
        "main.descend%call id depth",
        "entry=main.descend",
        "main.risky%call n",
        "main.risky%return",
        "main.(*Server).handle s.name s.port path size",
    )
    assert sorted(run.hits_of("descend", "risky")) == sorted(run.said("descend", "risky"))
    assert sorted(run.hits_of("risky__return")) == sorted(run.said_returns("risky"))
    assert run.hits_of("handle") == run.said("handle")

    # A function whose stack must grow starts again from its first instruction.
    assert len(run.hits_of("entry")) == len(run.said("descend"))


@pytest.mark.parametrize("flags", ["-Copt-level=0", "-Copt-level=2 -Csymbol-mangling-version=v0"])
def test_rust(trace, target, flags):
    run = trace.program(
        target(f"/usr/bin/rustc -g --edition=2021 {flags}", "panics.rs"),
        "app::parse%call n",
        "app::parse%return",
        "Request::send self->flag self->len self->path host",
    )
    assert run.hits_of("parse", "send") == run.said("parse", "send")
    assert run.hits_of("parse__return") == run.said_returns("parse")


def test_duration_is_between_the_programs_own_measures(trace, target):
    run = trace.program(target(GCC, "naps.c"), "nap%call id")
    naps = list(map(fields_of, run.said("nap")))
    assert run.hits == [f"nap id={nap['id']}" for nap in naps]
    for nap, duration in zip(naps, run.durations):
        assert nap["inside"] <= duration <= nap["outside"]
    assert run.warnings == []


def test_duration_close_to_the_cost_is_warned_of(trace, target):
    run = trace.program(target(GCC, "naps.c"), "instant%call")
    assert len(run.hits) == 5000
    assert any("duration" in warning for warning in run.warnings)


def test_added_fields_come_last_and_only_once(trace, server):
    run = trace.program(server, "a=handle_request%call id", "b=handle_request%call $retval id")
    orders = {(hit[0], *fields_of(hit)) for hit in map(hit_of, run.recording.samples)}
    assert orders == {("a", "id", "retval", "duration"), ("b", "retval", "id", "duration")}


def test_stacks_sampled_inside_a_call_are_whole(perflet, record, new_perf, program):
    spin = program("spin")
    sampling = ["-e", "cpu-clock:u", "-F", 500, "--call-graph", "dwarf", "--no-bpf-event"]
    inner = [perflet.path, "record", *events(spin, "spin%return"), "--", spin, 300]
    assert len(record.read(new_perf("record", *sampling, "-o", "outer.data", "--", *inner))) > 10

    script = new_perf("script", "-i", "outer.data", "-c", "spin", "-F", "ip,sym", "--no-inline")
    stacks = [re.findall(r"\w+ (\S+)$", text, re.M) for text in script.stdout.split("\n\n")]
    inside = [stack for stack in stacks if stack[:1] == ["spin"]]
    assert len(inside) > 30
    assert {stack[1] for stack in inside} == {"main"}
