"""Where a probe fires: lines, instructions, globs, inlined copies, and USDT markers."""

import re
from collections import Counter

import pytest

from builds import CLANG, GCC, LLD, line_of
from harness import GUEST
from probes import events, fields_of, values_of

pytestmark = pytest.mark.root

APART = "-Wl,-z,separate-loadable-segments"

BUILDS = ["gcc -g -O0", GCC, CLANG]
HANDWRITTEN = ["handwritten.c", "handwritten.S"]
TWINS = ["twins.c", "other_twin.c"]


@pytest.mark.parametrize("compiler", BUILDS)
def test_lines(trace, target, compiler):
    in_loop = line_of("lines.c", '"in_loop"')
    after_loop = line_of("lines.c", '"after_loop"') - line_of("lines.c", "int sum_squares(")
    run = trace.program(
        target(compiler, "lines.c"),
        f"in_loop=lines.c:{in_loop} square",
        f"after_loop=sum_squares:{after_loop} sum",
    )
    assert run.hits == run.said("in_loop", "after_loop")


def test_vars_are_parameters_and_locals(trace, target):
    line = line_of("lines.c", '"in_loop"')
    run = trace.program(target("gcc -g -O0", "lines.c"), f"all=lines.c:{line} $vars")
    assert values_of(run.hits, "square") == values_of(run.said("in_loop"), "square")
    assert fields_of(run.hits[-1]) == {"count": 5, "sum": 14, "i": 4, "square": 16}


def test_offsets(trace, target):
    binary = target("gcc", *HANDWRITTEN)
    run = trace.program(binary, "before_add=add_seven+3 %ax", "after_add=add_seven+0x7 %ax")
    assert run.hits == run.said("before_add", "after_add")


@pytest.mark.parametrize("compiler", ["gcc -no-pie", f"gcc {LLD}"])
def test_address(trace, target, tool, compiler):
    binary = target(compiler, *HANDWRITTEN)
    start = int(re.search(r"(\w+) T add_seven", tool("nm")(binary).stdout)[1], 16)
    run = trace.program(binary, f"after_add={start + 7:#x} %ax")
    assert run.hits == run.said("after_add")


@pytest.mark.parametrize("function", ["sizeless", "count_down"])
def test_symbol_of_size_0_and_loop_at_the_entry(trace, target, function):
    binary = target("gcc", *HANDWRITTEN)
    run = trace.program(
        binary, f"entry={function} n=$arg1:s", f"{function}%call n=$arg1:s $retval:s"
    )
    assert run.hits_of(function) == run.said(function)
    assert values_of(run.hits_of("entry"), "n") == values_of(run.said(function), "n")


def test_static_functions_of_one_name(trace, target):
    run = trace.program(
        target(GCC, *TWINS),
        "step n",
        "other_step=step@other_twin.c n",
        "other=step@targets/other_twin.c%return",
    )
    assert run.hits_of("step") == run.said("this_step", "other_step", renamed="step")
    assert run.hits_of("other_step") == run.said("other_step")
    assert run.hits_of("other__return") == run.said("other_return", renamed="other__return")


def test_glob(trace, target):
    run = trace.program(target(GCC, *TWINS), "any=on_* n")
    assert run.hits == run.said("on_open", "on_close", renamed="any")


def test_force_numbers_a_name_that_is_taken(trace, target):
    probes = ["on=on_open n", "force=yes;on=on_close n", "force=yes;on=not_on_time n"]
    run = trace.program(target(GCC, *TWINS), *probes)
    for name, function in [("on", "on_open"), ("on_1", "on_close"), ("on_2", "not_on_time")]:
        assert run.hits_of(name) == run.said(function, renamed=name)


@pytest.mark.parametrize("compiler", [GCC, CLANG, f"{GCC} -flto"])
def test_inlined_copies(trace, target, compiler):
    probes = ["scale n", "only_inlined n", "inlines=no;not_inlined=scale n"]
    run = trace.program(target(compiler, "inlined.c"), *probes)
    for name in ["scale", "only_inlined", "not_inlined"]:
        assert run.hits_of(name) == run.said(name)


def test_partly_inlined_function(trace, target, tool):
    binary = target(GCC, "inlined.c")
    assert "partial.part.0" in tool("nm")(binary).stdout

    run = trace.program(binary, "partial n")
    assert run.hits == run.said("partial")


@pytest.mark.parametrize("hidden", ["", "-AVX2,-AVX512VL"], ids=["best", "older"])
def test_indirect_function(trace, target, hidden):
    command = ["env", f"GLIBC_TUNABLES=glibc.cpu.hwcaps={hidden}", target(GCC, "libc_calls.c")]
    wanted = ["--filter", "size > 1000 && size < 1010"]
    run = trace(*events("libc", "memcmp size=$arg3:u64"), *wanted, "--", *command)
    assert run.hits == run.said("memcmp")


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2 -no-pie", f"clang-22 -O2 {LLD} {APART}"])
def test_usdt(trace, target, compiler):
    binary = target(compiler, "markers.c")
    run = trace.program(binary, "%shop:sale", "sdt_shop:guarded item=arg1:string arg2")
    assert run.hits == run.said("sale", "guarded")


@pytest.mark.guest
def test_usdt_semaphore_in_a_page_that_two_segments_share(trace, target):
    run = trace.program(target(f"gcc {LLD}", "markers.c"), "%shop:guarded item=arg1:string arg2")
    if GUEST or not run.warnings:
        assert run.hits == run.said("guarded")
    else:
        assert "cannot raise the semaphore" in run.stderr and APART in run.stderr


def test_usdt_semaphore_is_raised_in_descendants(trace, target):
    binary = target(GCC, "markers.c")
    probe = events(binary, "%shop:guarded item=arg1:string arg2")
    run = trace(*probe, "--", "sh", "-c", f"{binary} 10; {binary} 4")
    assert Counter(run.hits) == Counter(run.said("guarded"))
