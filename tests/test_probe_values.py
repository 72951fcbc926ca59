"""A probe's arguments are the values that the program itself prints, however it was built."""

import re
from collections import Counter

import pytest

from builds import CLANG, GCC, GXX, LLD, probes_in
from probes import events, hit_of
from recordings import samples_in

pytestmark = pytest.mark.root

# Each compiler meets each linker, optimisation level and form of DWARF, though not all at once.
MATRIX = [
    ("values.c", "gcc -g -O0"),
    ("values.c", GCC),
    ("values.c", "gcc -gdwarf-4 -O2 -no-pie -fuse-ld=gold"),
    ("values.c", "gcc -g -O2 -flto -fuse-ld=mold"),
    ("values.c", "clang-22 -g -O0 -no-pie -fuse-ld=mold"),
    ("values.c", CLANG),
    ("values.c", f"clang-22 -g -O2 -gsplit-dwarf {LLD}"),
    ("values.c", "clang-22 -gdwarf-4 -O0 -gz -fuse-ld=gold"),
    ("objects.cpp", f"g++ -gdwarf-4 -O0 -no-pie {LLD}"),
    ("objects.cpp", GXX),
    ("objects.cpp", "g++ -g -O2 -gsplit-dwarf -fuse-ld=mold"),
    ("objects.cpp", "g++ -g -O2 -gz -flto"),
    ("objects.cpp", "clang++-22 -g -O0"),
    ("objects.cpp", "clang++-22 -g -O2 -fuse-ld=mold"),
    ("objects.cpp", "clang++-22 -gdwarf-4 -O2 -gsplit-dwarf -no-pie"),
    ("objects.cpp", f"clang++-22 -g -O2 -flto {LLD}"),
]

ONE_OF_EACH = [("values.c", GCC), ("objects.cpp", GXX)]


@pytest.mark.parametrize("source, compiler", MATRIX)
def test_values_are_the_programs_own(trace, target, source, compiler):
    run = trace.program(target(compiler, source), *probes_in(source))
    assert run.hits == run.printed
    assert len(run.recording.count_by("event")) == len(probes_in(source))
    assert run.warnings == []


@pytest.mark.parametrize("source, compiler", ONE_OF_EACH)
def test_in_100_children_and_grandchildren(trace, target, source, compiler):
    binary = target(compiler, source)
    run = trace(*events(binary, *probes_in(source)), "--", binary, 100)
    assert Counter(run.hits) == Counter(run.printed)
    assert len(run.recording.count_by("tid")) == 100


@pytest.mark.parametrize(
    "source, probes",
    [
        ("values.c", probes_in("values.c")),
        ("returns.c", ["indirect_tail%call n", "recursive%return"]),
        ("faults.c", ["inspect id item->size", "show text:string"]),
    ],
    ids=["values", "returns", "faults"],
)
def test_perf_prints_the_same_fields(trace, target, perfs, source, probes):
    ours = list(map(hit_of, trace.program(target(GCC, source), *probes).recording.samples))
    for perf in perfs:
        assert ours and ours == list(map(hit_of, samples_in(perf("script").stdout)))


def test_registers_need_no_debug_information(trace, target):
    binary = target("gcc -O2", "values.c")
    run = trace.program(
        binary, "many a=%di:s32 b=%rsi:s64 c=$arg3:s32 d=$arg4:s e=%r8:s32 f=$arg6:s"
    )
    assert run.hits == [line.partition(" g=")[0] for line in run.said("many")]


def test_params_leaves_out_what_is_optimised_out(trace, target):
    run = trace.program(target(GCC, "optimised_out.c"), "order $params")
    assert run.hits == run.said("order")


def test_failed_reads_are_marked_and_counted(trace, target):
    run = trace.program(target(GCC, "faults.c"), "inspect id item->size")
    assert run.hits == run.said("inspect")

    failures = sum("[unread" in line for line in run.hits)
    assert failures == 17 and re.search(rf"\b{failures}\b", "\n".join(run.warnings))


def test_text_at_the_edges_of_pages(trace, target):
    run = trace.program(target(GCC, "faults.c"), "show text:string")
    assert run.hits == run.said("show")


def test_long_text_is_cut(trace, target):
    run = trace.program(target(GCC, "faults.c"), "show_long text:string")
    (hit,), (whole,) = run.hits, run.said("show_long")
    assert hit[:1000] == whole[:1000] and len(hit) < 1100


def test_members_by_their_offsets(trace, target):
    arguments = [
        "a=+0(%di):s64",
        "b=+0xc($arg1):s32",
        "c=+16(%di):string",
        "d=+0(+24(%di)):string",
        "e=+8(+32(%di)):s32",
        "f=-8(%si):s64",
        "g=*(int*)($arg1+12)",
        "h=*((long*)$arg2-2)",
        "i=((long**)$arg1)[4][0]",
        "j=*(int*)($arg1+12)**((long*)$arg2-1)",
    ]
    run = trace.program(target("gcc -O2", "offsets.c"), " ".join(["visit", *arguments]))
    assert run.hits == run.said("visit")
