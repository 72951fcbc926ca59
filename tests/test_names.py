"""Symbols: the same as perf's, or right where perf is wrong."""

import lzma
import re
import shutil
from pathlib import Path

import pytest

from builds import CLANG, GCC, LLD
from naming import Binary, Names, Staged, output_of, places_by, stage

LINKERS = {"bfd": "", "lld": LLD, "mold": "-fuse-ld=mold"}
LIBRARY = f"{GCC} -shared -fPIC"


def middles(binary):
    return {name: code[len(code) // 2] for name, code in binary.symbols().items() if code}


@pytest.mark.parametrize("name", ["libc.so.6", "libapt-pkg.so.6.0", "ld-linux-x86-64.so.2"])
def test_real_libraries_as_perf(perflet, new_perf, name):
    binary = Binary(Path("/usr/lib/x86_64-linux-gnu", name).resolve())
    stage(binary, binary.sections[".text"][::211])
    ours = Names.read(perflet).places
    assert ours == places_by(new_perf)
    assert sum(symbol is not None for symbol, _ in ours) > len(ours) / 2


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("position", ["-pie", "-no-pie"])
@pytest.mark.parametrize("separate", [False, True], ids=["whole", "debug-link"])
def test_every_function(perflet, target, linker, position, separate):
    built = Binary(target(f"{GCC} {position} {LINKERS[linker]}", "inlined.c"))
    shutil.copy(built.path, "copy")
    if separate:
        output_of("objcopy", "--only-keep-debug", "copy", "copy.debug")
        output_of("objcopy", "--strip-all", "--add-gnu-debuglink=copy.debug", "copy")

    functions = {name: code for name, code in built.symbols().items() if code}
    stage(Binary("copy"), [code[-1] for code in functions.values()])
    assert Names.read(perflet).places == [(name, len(code) - 1) for name, code in functions.items()]


@pytest.mark.parametrize(
    "architecture", ["i386", "aarch64", "aarch64_be", "armv7a", "riscv64", "s390x"]
)
def test_other_architectures(perflet, target, architecture):
    command = f"{CLANG} --target={architecture}-linux-gnu -shared -fPIC -nostdlib -fuse-ld=lld"
    binary = Binary(target(command, "labels.c"))
    inside = middles(binary)
    stage(binary, [inside["f"], inside["hidden"], inside["strong"]])
    names = Names.read(perflet, "--inline", "-F", "+srcline")
    assert names.symbols == ["f", "hidden", "strong"]
    assert all(stack[0]["file"].endswith("labels.c") for stack in names.stacks)

    if architecture != "armv7a":
        stage(binary, binary.sections[".plt"])
        assert set(Names.read(perflet).symbols) == {".plt", "imported@plt", "also_imported@plt"}


@pytest.mark.parametrize(
    "flags", [*LINKERS.values(), "-Wl,-z,ibtplt", f"{LLD} -Wl,-z,force-ibt", "-Wl,-z,now"]
)
def test_stubs_are_named_after_what_their_callers_call(perflet, target, flags):
    binary = Binary(target(f"{LIBRARY} {flags}", "labels.c"))
    code = output_of("objdump", "-d", "--disassemble=f", binary.path)
    stage(binary, [int(address, 16) + 1 for address in re.findall(r"call +(\w+) ", code)])
    assert Names.read(perflet).places == [("imported@plt", 1), ("also_imported@plt", 1)]


def test_stubs_of_mold_have_a_longer_header(perflet, new_perf, target):
    binary = Binary(target(f"{LIBRARY} -fuse-ld=mold", "labels.c"))
    stage(binary, [binary.sections[".plt"][16]])
    assert places_by(new_perf)[0][0].endswith("imported@plt")
    assert Names.read(perflet).places == [(".plt", 16)]


def test_stubs_of_libc(perflet):
    """Most lead to indirect functions, and some are in .plt.got."""
    libc = Binary("/usr/lib/x86_64-linux-gnu/libc.so.6")
    listing = output_of("objdump", "-d", "-j", ".plt", "-j", ".plt.got", libc.path)
    stubs = re.findall(r"^(\w+) <(.*)@plt>:", listing, re.M)
    stage(libc, [int(address, 16) for address, _ in stubs])
    ours = Names.read(perflet).symbols

    indirect = [name[6:] for _, name in stubs if name.startswith("*ABS*+")]
    stage(libc, [int(address, 16) for address in indirect])
    resolvers = iter(Names.read(perflet).symbols)
    expected = [next(resolvers) if name.startswith("*ABS*") else name for _, name in stubs]
    assert indirect and ours == [f"{name}@plt" for name in expected]


def test_a_c_name_is_not_a_mangled_type(perflet, new_perf, target):
    binary = Binary(target(LIBRARY, "labels.c"))
    stage(binary, [binary.symbols()["f"].start])
    assert places_by(new_perf) == [("float", 0)]
    assert Names.read(perflet).symbols == ["f"]


def test_a_symbol_without_a_size_ends_with_its_section(perflet, new_perf, target):
    binary = Binary(target(LIBRARY, "labels.c"))
    stage(binary, [binary.sections[".first"][-1], binary.sections[".second"][0]])
    assert places_by(new_perf) == [("sizeless", 15), ("sizeless", 16)]
    assert Names.read(perflet).places == [("sizeless", 15), (None, None)]


def test_a_call_that_ends_its_function(perflet, new_perf, target):
    binary = Binary(target(LIBRARY, "labels.c"))
    symbols = binary.symbols()
    stack = [symbols[name].start for name in ("after_call", "after_call", "after_nop")]
    Staged().map_code(binary).sample(*map(binary.mapped, stack)).write()
    assert "dies" not in new_perf("script").stdout
    (frames,) = Names.read(perflet).stacks
    assert [(frame["symbol"], frame["offset"]) for frame in frames[:3]] == [
        ("after_call", 0),
        ("dies", 5),
        ("after_nop", 0),
    ]


def test_cpp_with_a_version(perflet, new_perf, target):
    output_of("objcopy", "--redefine-sym=hidden=_Z6hiddenv@V1", target(LIBRARY, "labels.c"), "copy")
    binary = Binary("copy")
    stage(binary, [binary.symbols()["_Z6hiddenv@V1"].start])
    assert places_by(new_perf) == [("_Z6hiddenv@V1", 0)]
    assert Names.read(perflet).symbols == ["hidden()@V1"]


def test_cpp_as_perf(perflet, new_perf, target):
    binary = Binary(target("g++ -O3 -flto", "nested.cpp", "base.cpp"))
    stage(binary, middles(binary).values())
    ours = Names.read(perflet).places
    assert ours == places_by(new_perf)
    assert any("[clone ." in symbol for symbol, _ in ours)
    assert set(Names.read(perflet, "--no-demangle").symbols) <= set(binary.symbols())


@pytest.mark.parametrize(
    "flags, method",
    [
        ("", "panics::app::Request::send"),
        ("-Csymbol-mangling-version=v0", "<panics::app::Request>::send"),
    ],
)
def test_rust(perflet, new_perf, target, flags, method):
    binary = Binary(target(f"rustc -g -O {flags}".strip(), "panics.rs"))
    stage(binary, middles(binary).values())
    symbols = Names.read(perflet).symbols
    assert {"panics::app::parse", method} <= set(symbols)
    assert (method in dict(places_by(new_perf))) == ("v0" not in flags)
    assert not [name for name in symbols if re.search(r"^_ZN|^_R|\$LT\$|::h[0-9a-f]{16}", name)]


def test_stripped_and_then_with_mini_debug_information(perflet, target):
    built = Binary(target(LIBRARY, "labels.c"))
    inside = middles(built)
    output_of("strip", "-o", "copy", built.path)
    stage(Binary("copy"), [inside["strong"], inside["hidden"]])
    names = Names.read(perflet)
    assert names.symbols == ["strong", None]
    assert "copy, which is stripped" in names.stderr

    output_of("objcopy", "--only-keep-debug", built.path, "mini")
    output_of("objcopy", "--strip-all", "--keep-symbol=hidden", "mini")
    Path("mini.xz").write_bytes(lzma.compress(Path("mini").read_bytes()))
    output_of("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "copy")
    stage(Binary("copy"), [inside["strong"], inside["hidden"]])
    assert Names.read(perflet).symbols == ["strong", "hidden"]
