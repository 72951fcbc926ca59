"""Counts and values stay right where compilers do something unusual."""

import pytest

from builds import LLD, line_of, probes_in
from probes import events, values_of

pytestmark = pytest.mark.root


@pytest.mark.parametrize(
    "compiler", ["gcc -g", "gcc -g -fstack-protector-all -pg", "clang-22 -g -mstackrealign"]
)
def test_parameters_that_settle_late(trace, target, compiler):
    run = trace.program(target(compiler, "frames.c"), *probes_in("frames.c"))
    assert run.hits == run.printed


# GCC 16 optimises `key` out of its copy of `rarely`.
@pytest.mark.parametrize("compiler", ["gcc -g", "gcc-12 -g -O2", "clang-22 -g -O1"])
def test_calls_and_lines_in_loops(trace, target, compiler):
    line = f"body=loops.c:{line_of('loops.c', '--left')}"
    run = trace.program(target(compiler, "loops.c"), "put value", "rarely key", line)

    count = int(run.printed[0])
    assert values_of(run.hits_of("put"), "value") == list(range(count))
    assert len(run.hits_of("body")) == count

    # GCC leaves no trace of some of the calls that it peels off.
    assert [key for key in values_of(run.hits_of("rarely"), "key") if key > 1] == [*range(2, count)]


@pytest.mark.parametrize("compiler", ["g++ -g", "g++ -g -O2", "clang++-22 -g", "clang++-22"])
def test_an_object_is_made_and_destroyed_once(trace, target, compiler):
    probes = ["a=Deleted::~Deleted", "b=Diamond::Diamond", "c=Diamond::~Diamond"]
    run = trace.program(target(compiler, "destructors.cpp"), *probes)
    assert list(run.recording.count_by("event").values()) == [int(run.printed[0])] * 3


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -flto"])
@pytest.mark.parametrize("compiler", ["g++", f"clang++-22 {LLD}"])
def test_coroutines_and_abstract_classes_count_once(trace, target, compiler, flags):
    program = target(f"{compiler} -std=c++23 -g {flags}", "modern.cpp")
    run = trace.program(program, "count_to", "ended=Abstract::~Abstract")
    assert run.recording.count_by("event") == {
        f"perf_bpf_probe:{name}": int(run.printed[0]) for name in ("count_to", "ended")
    }


@pytest.mark.parametrize("member", ["half", "pair"])
def test_other_reals_are_not_read_as_doubles(perflet, target, member):
    program = target("g++ -std=c++23 -g -O2", "modern.cpp")
    result = perflet("record", *events(program, f"take reading->{member}"), program, status=1)
    assert "neither a float nor a double" in result.stderr


def test_text_beyond_ascii_is_a_key(perflet, trace, target):
    trace.program(target("g++ -std=c++23 -g -O2", "modern.cpp"), "take reading->unit:string")
    assert "\u00b5s" in perflet("report", "-s", "unit").stdout


def test_a_librarys_global_that_lives_in_the_program(trace):
    run = trace(*events("libc", "getopt_long%return optind"), "--", "ls", "-l", "-d", "-a", "/")
    assert values_of(run.hits, "optind")[:3] == [2, 3, 4]
