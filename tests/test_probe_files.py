"""How the probed file and its debug information are found."""

import os
import shutil
from pathlib import Path

import pytest

from builds import GCC
from probes import events, values_of

pytestmark = pytest.mark.root

PROBE = "handle_request id req->len"


def assert_traced(run):
    for name in ["id", "len"]:
        assert values_of(run.hits, name) == values_of(run.said("handle_request"), name)


@pytest.fixture
def stripped(tool, server):
    """The server with neither symbols nor DWARF, but a link to server.debug."""
    tool("objcopy")("--only-keep-debug", server, "server.debug")
    tool("objcopy")("--strip-all", "--add-gnu-debuglink=server.debug", server)
    return server


def test_program_on_path(trace, server):
    os.mkdir("bin")
    os.rename(server, "bin/elsewhere")
    path = f"{Path('bin').absolute()}:{os.environ['PATH']}"
    assert_traced(trace(*events("elsewhere", PROBE), "--", "elsewhere", env={"PATH": path}))


def test_path_with_spaces(trace, server):
    os.mkdir("my programs")
    assert_traced(trace.program(shutil.move(server, "my programs/the server"), PROBE))


def test_symbolic_link(trace, server):
    os.symlink(server, "link")
    assert_traced(trace(*events("./link", PROBE), "--", server))


@pytest.mark.parametrize("name", ["libc", "c", "libc.so.6"])
def test_library_by_name_with_debug_file_by_build_id(trace, target, name):
    run = trace(*events(name, "l64a n"), "--", target(GCC, "libc_calls.c"))
    assert run.hits == run.said("l64a")


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debug_link(trace, stripped, folder):
    os.renames("server.debug", f"{folder}/server.debug")
    assert_traced(trace.program(stripped, PROBE))


def test_debug_file_of_another_build_is_not_used(refusal, tool, target, stripped):
    other = target("gcc -g -O0", "../programs/server.c")
    tool("objcopy")("--only-keep-debug", other, "server.debug")
    assert "handle_request" in refusal(*events(stripped, PROBE))
