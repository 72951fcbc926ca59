"""A probe that cannot be set is refused before the run, with what there is instead."""

import re
from pathlib import Path

import pytest

from builds import CLANG, GCC
from probes import events

pytestmark = pytest.mark.root


def assert_mentions(stderr, *phrases):
    assert stderr.startswith("error: ")
    for phrase in phrases:
        assert re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", stderr), phrase


@pytest.mark.parametrize(
    "probe, phrases",
    [
        ("handle_requets", ["handle_requets", "handle_request"]),
        ("nothing_like_*", ["nothing_like_*"]),
        ("handle_request request_id", ["request_id", "req", "id"]),
        ("handle_request req->size", ["struct request", "size", "len", "path", "state", "method"]),
        ("handle_request id->len", ["id->len"]),
        ("handle_request ((struct missing*)req)->len", ["missing"]),
        ("handle_request@other.c", ["other.c"]),
        ("server.c:9999", ["server.c", "9999"]),
        ("%shop:sale", ["sale"]),
    ],
)
def test_what_the_program_lacks(refusal, server, probe, phrases):
    assert_mentions(refusal(*events(server, probe)), *phrases)


@pytest.mark.parametrize(
    "probe, phrase",
    [
        ("handle_request $retval", "$retval"),
        ("handle_request %zz", "%zz"),
        ("handle_request id:u7", "u7"),
        ("handle_request req->", "req->"),
        ("handle_request +8%di", "+64(%di):u32"),
        ("handle_request +len(%di)", "len"),
        ("colour=red;handle_request", "colour"),
    ],
)
def test_malformed_probe(refusal, server, probe, phrase):
    assert_mentions(refusal(*events(server, probe), status=(1, 2)), phrase)


@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_optimised_out(refusal, target, compiler):
    stderr = refusal(*events(target(compiler, "optimised_out.c"), "order ignored"))
    assert_mentions(stderr, "ignored", "optimised out", "quantity")


def test_argument_without_debug_information(refusal, target):
    stderr = refusal(*events(target("gcc -O2", "values.c"), "after_floats wanted"))
    assert_mentions(stderr, "wanted", "debug information")


@pytest.mark.parametrize("offset, phrase", [(4, "instruction"), (8, "add_seven")])
def test_offset_inside_an_instruction_or_past_the_end(refusal, target, offset, phrase):
    binary = target("gcc", "handwritten.c", "handwritten.S")
    assert_mentions(refusal(*events(binary, f"add_seven+{offset}")), phrase)


def test_name_that_is_taken(refusal, server):
    stderr = refusal(*events(server, "twice=main", "twice=handle_request"), status=(1, 2))
    assert_mentions(stderr, "twice", "force=yes")


@pytest.mark.parametrize("name", ["./missing", "no-such-library", "./script"])
def test_file_that_cannot_be_probed(refusal, name):
    Path("script").write_text("#!/bin/sh\n")
    Path("script").chmod(0o755)
    assert_mentions(refusal(*events(name, "main")), name.removeprefix("./"))


def test_kernel_function_needs_kprobes(perflet):
    has_kprobes = Path("/sys/bus/event_source/devices/kprobe").exists()
    result = perflet("record", "--dry-run", "-e", "func=do_epoll_wait", "true", status=None)
    assert (result.returncode, "kprobes" in result.stderr) == (
        (0, False) if has_kprobes else (1, True)
    )
