"""Runs the commands that the README and the docs show, and the scriptlets."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]

# These build, install, test or time perflet itself, which .ci/run does around these tests.
OUTSIDE = re.compile(r"\bscripts/|^build/|^(sudo )?(cmake|ctest|apt) |^/usr/bin/python3 -m pytest")
NEEDS_KPROBES = "do_sys_openat2"

FILES = {
    "Makefile": f"all:\n\tgcc -O2 -c {CHECKOUT}/tests/programs/server.c\n",
    "server.js": """
        function allocate(i) { return Buffer.alloc(1 << 20, i); }
        for (let i = 0; i < 20; ++i) allocate(i);
        for (let i = 0; i < 1e5; ++i) JSON.stringify({i});
    """,
    "filter.c": """
        #include <perflet.h>
        struct bpf_map_def channel SEC("maps") = {BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, __NR_CPUS__};
        SEC("raw_syscalls:sys_enter") int keep(void* call) { return 1; }
    """,
}


def blocks_of(page):
    """Pairs of a language and a text."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text())


def commands_in(language, text):
    if language == "console":
        return re.findall(r"(?m)^\$ (.*)", text)
    lines = text.replace("\\\n", "").splitlines() if language == "sh" else []
    return [line for line in lines if line and not line.startswith("#")]


def file_name_of(text):
    """A block that is a whole file starts with its name."""
    named = re.match(r"(?://|#) (\S+\.\w+)\n", text)
    return named and named[1]


@pytest.fixture
def shell(tool, build, perfs):
    """Runs a command as a reader would. The tests are root already."""
    bash = tool("bash", **perfs[0].env, PATH=f"{build}/bin:{os.environ['PATH']}").with_tracefs
    return lambda line, **env: bash("-eo", "pipefail", "-c", f'sudo() {{ "$@"; }}; {line}', env=env)


@pytest.fixture
def stand_ins(target, perflet, tool):
    """Makes what the pages take for granted. Returns the id of a running server."""
    for name in ["server", "program", "app"]:
        shutil.copy(target("g++ -std=c++20 -g", "documented.cpp"), name)
    for name, text in FILES.items():
        Path(name).write_text(text)
    os.symlink(CHECKOUT / "examples", "examples")

    perflet("record", "-g", "--", "./server")
    for name in ["before.data", "other.data", "big.data"]:
        shutil.copy("perf.data", name)
    return tool(Path("server").resolve()).start("forever").pid


@pytest.mark.root
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda p: p.name)
def test_a_page_can_be_followed(page, shell, stand_ins):
    for language, text in blocks_of(page):
        if name := file_name_of(text):
            Path(name).write_text(text)
            if language == "c":
                shell(f"perflet record --dry-run -e {name} -- ./server")
            continue

        assert language != "c", f"this scriptlet has no name:\n{text}"
        assert language or not re.search(r"(?m)^(\$|sudo|perflet) ", text), f"not marked:\n{text}"
        for line in commands_in(language, text):
            if not OUTSIDE.search(line) and NEEDS_KPROBES not in line:
                shell(line, pid=str(stand_ins), USER="root")


def all_commands():
    return [line for page in PAGES for block in blocks_of(page) for line in commands_in(*block)]


@pytest.mark.guest_only
@pytest.mark.parametrize("line", [line for line in all_commands() if NEEDS_KPROBES in line])
def test_a_probe_on_the_kernel(line, tool, build):
    Path("Makefile").write_text("all:\n\tcat /usr/include/alloca.h\n")
    bash = tool("bash", PATH=f"{build}/bin:{os.environ['PATH']}")
    assert "wrote 1 sample " in bash("-c", line.removeprefix("sudo ")).stderr


def test_the_scripts_that_are_named_exist():
    named = {name for page in PAGES for name in re.findall(r"scripts/[\w.-]+", page.read_text())}
    assert "scripts/test" in named and all((CHECKOUT / name).is_file() for name in named)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", PAGES[0].read_text()))
    assert listed == {page.name for page in PAGES[1:]}
