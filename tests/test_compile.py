"""`perflet compile`, and the cache that it shares with `record`."""

import os
import shutil
import stat
from pathlib import Path

import pytest

from recordings import EVERY_OTHER, scriptlet

SOURCE = """
#include "value.h"
#if __has_include(<optional.h>)
#include <optional.h>
#endif
__attribute__((section("a:b"))) int program(void* record) { return VALUE; }
"""


@pytest.fixture
def compiles(perflet):
    """Whether clang had to run. The object is checked against one that no cache has touched."""
    for folder in ["first", "second"]:
        os.mkdir(folder)
    Path("second/value.h").write_text("#define VALUE 1\n")
    Path("filter.c").write_text(SOURCE)

    def run(*options, **launch):
        arguments = ["compile", "filter.c", "--clang-opt=-g0 -Ifirst -I second", *options]
        stderr = perflet(*arguments, "-v", **launch).stderr
        perflet(*arguments, "-o", "fresh.o", env={"XDG_CACHE_HOME": os.path.abspath("empty")})
        shutil.rmtree("empty")
        assert Path("filter.o").read_bytes() == Path("fresh.o").read_bytes()
        return "compiling: " in stderr

    assert run() and not run()
    return run


@pytest.mark.parametrize(
    "path, text",
    [
        ("filter.c", SOURCE.replace("return", "return 1 +")),
        ("second/value.h", "#define VALUE 2\n"),
        ("first/value.h", "#define VALUE 3\n"),
        ("value.h", "#define VALUE 4\n"),
        ("second/optional.h", "#undef VALUE\n#define VALUE 5\n"),
    ],
    ids=["source", "header", "earlier-folder", "beside-source", "has-include"],
)
def test_changed_input_recompiles(compiles, path, text):
    before = os.stat(path) if os.path.exists(path) else os.stat(".")
    Path(path).write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert compiles() and not compiles()


def test_changed_flag_recompiles(compiles):
    assert compiles("--clang-opt=-O1")


def test_changed_compiler_recompiles(compiles):
    compiler = Path("compiler")
    for level in ["-O1", "-O2"]:
        compiler.write_text(f'#!/bin/sh\nexec clang-22 "$@" {level}\n')
        compiler.chmod(0o755)
        assert compiles("--clang-path=./compiler") and not compiles("--clang-path=./compiler")


@pytest.mark.root
def test_changed_kernel_recompiles(perflet, compiles):
    Path("version").write_text("Linux version 99\n")
    other = perflet.with_mount("mount --bind version /proc/version")
    result = other("compile", "-v", "filter.c", "--clang-opt=-g0 -Ifirst -I second")
    assert "compiling: " in result.stderr


def test_damaged_entry_recompiles(compiles):
    for entry in Path(os.environ["XDG_CACHE_HOME"], "perflet/objects").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1])
    assert compiles()


def test_cache_is_private(compiles):
    assert stat.S_IMODE(Path(os.environ["XDG_CACHE_HOME"], "perflet").stat().st_mode) == 0o700


@pytest.mark.root
def test_full_cache_is_passed_over(perflet):
    os.mkdir("full")
    cramped = perflet.with_mount("mount -t tmpfs -o size=4k,mode=700 none full")
    cramped(
        "compile", EVERY_OTHER, "-o", "filter.o", env={"XDG_CACHE_HOME": os.path.abspath("full")}
    )
    assert Path("filter.o").read_bytes().startswith(b"\x7fELF")


def test_folder_that_others_can_write_is_not_used(perflet):
    os.mkdir("open")
    os.chmod("open", 0o777)
    places = {"XDG_CACHE_HOME": os.path.abspath("open"), "HOME": os.getcwd()}
    perflet("compile", EVERY_OTHER, env=places)
    assert os.listdir("open") == [] and Path(".cache/perflet").is_dir()


@pytest.mark.parametrize(
    "includes",
    [
        ["vmlinux.h", "perflet.h"],
        ["perflet.h", "vmlinux.h"],
        ["perflet.h", "indirect.h"],
        ["vmlinux.h", "bpf/bpf_helpers.h", "bpf/bpf_tracing.h", "bpf/bpf_core_read.h"],
        ["perflet.h", "linux/bpf.h", "bpf/bpf_helpers.h", "fcntl.h", "errno.h", "stdint.h"],
    ],
    ids="+".join,
)
def test_headers_mix(perflet, includes):
    Path("indirect.h").write_text("#include <vmlinux.h>\n")
    lines = [f'#include "{name}"' for name in includes]
    Path("mix.c").write_text(
        "\n".join(lines) + '\nSEC("a:b") int f(void* r) { return sizeof(u64); }\n'
    )
    assert perflet("compile", "mix.c").stderr == ""


def test_portable_objects_explain_signed_division(perflet):
    assert "-mcpu=v4" in perflet("compile", scriptlet("signed_remainder"), status=1).stderr
    perflet("compile", "--clang-opt=-mcpu=v4", scriptlet("signed_remainder"))


def test_failure_keeps_the_earlier_object(perflet):
    Path("syntax.o").write_text("earlier")
    assert "undeclared_name" in perflet("compile", scriptlet("bad/syntax"), status=1).stderr
    assert os.listdir() == ["syntax.o"] and Path("syntax.o").read_text() == "earlier"


def test_source_is_never_overwritten(perflet):
    shutil.copy(EVERY_OTHER, "filter.c")
    perflet("compile", "filter.c", "-o", "./filter.c", status=2)
    assert Path("filter.c").read_text() == EVERY_OTHER.read_text()
