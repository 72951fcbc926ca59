"""Inlined frames and source lines, against llvm-symbolizer."""

import json
import random
import shutil
from pathlib import Path

import pytest

from builds import GCC, GXX, LLD, TARGETS
from naming import Binary, Names, output_of, stage

CLANGXX = "clang++-22 -g -O2"
WITH_SOURCE = ["--inline", "-F", "+srcline"]


def addresses_in(binary, count=1500):
    text = binary.sections[".text"]
    return text[:: len(text) // count + 1]


def frames_of(perflet, binary, addresses):
    stage(binary, addresses)
    names = Names.read(perflet, *WITH_SOURCE)
    assert "warning" not in names.stderr
    return [
        [
            (frame.get("symbol"), frame.get("file"), frame.get("line", 0))
            for frame in stack
            if "truncated" not in frame
        ]
        for stack in names.stacks
    ]


def check(perflet, path, reference=None):
    """`reference` is the same build in a form that llvm-symbolizer reads."""
    binary = Binary(path)
    addresses = addresses_in(binary)
    ours = frames_of(perflet, binary, addresses)
    answers = output_of(
        *("llvm-symbolizer-22", "--output-style=JSON", "--no-demangle", "--obj", reference or path),
        input="\n".join(map(hex, addresses)),
    )
    theirs = [json.loads(line)["Symbol"] for line in answers.splitlines()]
    stage(binary, addresses)
    unspelled = Names.read(perflet, *WITH_SOURCE, "--no-demangle").stacks

    assert len(ours) == len(theirs) and any(len(stack) > 1 for stack in ours)
    for address, stack, raw, expected in zip(addresses, ours, unspelled, theirs):
        # Without DWARF, llvm-symbolizer takes a file's name from the symbol table.
        assert [(file, line) for _, file, line in stack if line] == [
            (frame["FileName"], frame["Line"]) for frame in expected if frame["Line"]
        ], hex(address)
        assert len(stack) == len(expected)
        for frame, peer in zip(raw, expected[:-1]):
            assert f"::{frame['symbol']}".endswith(f"::{peer['FunctionName']}")
    return {name for stack in ours for name, _, _ in stack[:-1]}


@pytest.mark.parametrize(
    "command",
    [
        GCC,
        f"{GCC} -gdwarf-2",
        f"{GCC} -gdwarf-4 -gz=zlib-gnu",
        f"{GCC} -gdwarf64 -gz -no-pie -fuse-ld=mold",
        f"{GCC} -Wl,--compress-debug-sections=zstd",
        f"{GCC} -gsplit-dwarf",
        f"{GCC} -gsplit-dwarf -gdwarf-4",
        f"{GCC} -flto",
        f"clang-22 -g -O2 {LLD}",
        "clang-22 -g -O2 -gdwarf-4 -gsplit-dwarf",
    ],
)
def test_c(perflet, target, command):
    reference = target(f"{GCC} -gdwarf-4", "inlined.c") if "zlib-gnu" in command else None
    assert {"scale", "only_inlined"} <= check(perflet, target(command, "inlined.c"), reference)


@pytest.mark.parametrize(
    "command",
    [
        GXX,
        f"{GXX} -flto",
        f"{CLANGXX} -ffunction-sections -Wl,--gc-sections",
        f"{CLANGXX} -gsplit-dwarf",
    ],
)
def test_cpp_names_are_qualified(perflet, target, command):
    program = target(command, "nested.cpp")
    check(perflet, program)
    binary = Binary(program)
    frames = frames_of(perflet, binary, binary.symbols()["main"])
    names = {name.removesuffix("(int)") for stack in frames for name, _, _ in stack}
    assert {"outer::(anonymous namespace)::Counter::bump", "outer::twice"} <= names


def test_rust(perflet, target):
    names = check(perflet, target("rustc -g -O", "panics.rs"))
    assert any(name.startswith("core::ptr::") for name in names)


def test_go(perflet, target):
    assert any("runtime." in name for name in check(perflet, target("go build", "goroutines.go")))


def test_libc(perflet):
    check(perflet, "/usr/lib/x86_64-linux-gnu/libc.so.6")


def test_the_same_on_any_number_of_threads(perflet):
    libc = Binary("/usr/lib/x86_64-linux-gnu/libc.so.6")
    stage(libc, addresses_in(libc, 30_000))
    one, many = (perflet("script", *WITH_SOURCE, "--jobs", jobs).stdout for jobs in (1, 8))
    assert one and one == many


def test_what_dwz_has_moved(perflet, target):
    built = target(GXX, "nested.cpp")
    for name in ("one", "two"):
        shutil.copy(built, name)
    output_of("dwz", "-m", "common", "one", "two")
    addresses = addresses_in(Binary(built))
    assert frames_of(perflet, Binary("one"), addresses) == frames_of(
        perflet, Binary(built), addresses
    )

    Path("common").unlink()
    stage(Binary("one"), addresses)
    assert "common is missing" in Names.read(perflet, *WITH_SOURCE).stderr


@pytest.mark.parametrize("version", [4, 5])
def test_split_units_in_a_package_or_of_another_build(perflet, version):
    def build(*flags):
        for source in ("labels.c", "inlined.c"):
            split = ("-g", f"-gdwarf-{version}", "-gsplit-dwarf", "-fPIC")
            output_of("clang-22", *split, *flags, "-c", TARGETS / source)

    build("-O2")
    output_of("clang-22", "-shared", "labels.o", "inlined.o", "-o", "split")
    binary = Binary("split")
    addresses = binary.symbols()["first_caller"]
    expected = frames_of(perflet, binary, addresses)
    assert any(len(stack) > 1 for stack in expected)

    output_of("llvm-dwp-22", "-e", "split", "-o", "split.dwp")
    build("-O1")
    assert frames_of(perflet, binary, addresses) == expected

    Path("split.dwp").unlink()
    names = Names.read(perflet, *WITH_SOURCE)
    assert set(names.symbols) == {"first_caller"}
    assert "inlined.dwo is missing or of another build" in names.stderr


@pytest.fixture
def to_damage():
    """A program that holds no folder's name, so that the same bytes are damaged in every run."""
    paths = [f"-ffile-prefix-map={folder}=." for folder in (TARGETS, Path.cwd())]
    output_of(*GCC.split(), *paths, "-o", "damaged", TARGETS / "inlined.c")
    return Binary("damaged")


def test_damaged_abbreviations_cost_only_the_source(perflet, to_damage):
    output_of("objcopy", "--dump-section", ".debug_abbrev=table", "damaged")
    Path("table").write_bytes(Path("table").read_bytes()[:-40] + b"\xff" * 40)
    output_of("objcopy", "--update-section", ".debug_abbrev=table", "damaged")

    stage(to_damage, to_damage.symbols()["first_caller"])
    names = Names.read(perflet, *WITH_SOURCE)
    assert set(names.symbols) == {"first_caller"}
    assert "inlined frames or lines are left out" in names.stderr


def test_damage_gives_fewer_names_and_no_failure(perflet, to_damage):
    binary = to_damage
    whole = binary.path.read_bytes()
    chance = random.Random(1)
    for _ in range(100):
        data = bytearray(whole)
        for _ in range(chance.choice([3, 30, 300])):
            data[chance.randrange(len(data))] = chance.choice([0, 0xFF, chance.randrange(256)])
        binary.path.write_bytes(data)
        stage(binary, [*addresses_in(binary, 100), *binary.sections[".plt"][::8]])
        perflet("script", *WITH_SOURCE)

    binary.path.write_bytes(whole[: len(whole) // 2])
    stage(binary, addresses_in(binary))
    assert "is damaged or cut short" in Names.read(perflet).stderr
