"""The installed tree and the Debian package. scripts/test-package tries that on a fresh system."""

import re
from pathlib import Path

import pytest

from harness import CHECKOUT


@pytest.fixture
def prefix(tool, build):
    """A tree that was installed in one place, and then moved."""
    tool("cmake")("--install", build, "--prefix", "first", "--strip")
    return Path("first").rename("moved on").resolve()


def test_the_manual_has_no_broken_link(prefix):
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}

    pages = list((prefix / "share/doc/perflet").rglob("*.md"))
    assert len(pages) == len(list(CHECKOUT.glob("docs/*.md"))) + 1
    for page in pages:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            linked = page.parent / path if path else page
            assert linked.exists() and (not anchor or anchor in anchors(linked)), page


def test_man_finds_a_page_for_each_command(prefix, tool):
    commands = re.findall(r"(?m)^  (\w+) ", tool(prefix / "bin/perflet")("help").stdout)
    pages = ["perflet", *(f"perflet-{command}" for command in commands)]
    found = tool("man")("-w", *pages, env={"MANPATH": str(prefix / "share/man")}).stdout
    assert [Path(line).stem for line in found.splitlines()] == pages


@pytest.mark.root
def test_a_compiled_scriptlet_needs_no_other_program(prefix, tool, epoll_calls):
    perflet = tool(prefix / "bin/perflet")
    perflet("compile", "examples/syscall_counts.c", "-o", "counts.o")
    alone = tool(prefix / "bin/perflet", PATH="/nowhere")
    counts = alone("record", "-e", "counts.o", "--", epoll_calls, 111).stdout
    assert re.search(r"epoll_pwait +111 ", counts)


@pytest.mark.root
def test_examples_are_found_as_the_docs_spell_them(prefix, tool, epoll_calls):
    Path("own.c").write_text('#include "examples/syscall_counts.c"\n')
    for path in ["examples/syscall_counts.c", "own.c"]:
        counts = tool(prefix / "bin/perflet")("record", "-e", path, epoll_calls, 111).stdout
        assert re.search(r"epoll_pwait +111 ", counts)
