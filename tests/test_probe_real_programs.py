"""Probes on real programs count what bpftrace counts.

bpftrace traps every process that runs a file, so both tools are given a copy.
"""

import re
import shutil
from pathlib import Path

import pytest

from probes import events

pytestmark = pytest.mark.root


@pytest.fixture
def assert_same_count(trace, tool):
    def check(file, function, command):
        program = f"uprobe:{file}:{function} /pid == cpid/ {{ @hits = count(); }}"
        output = tool("bpftrace").with_tracefs("-e", program, "-c", " ".join(command)).stdout
        theirs = int(re.search(r"@hits: (\d+)", output)[1])

        ours = len(trace(*events(file, f"inlines=no;{function}"), "--", *command).hits)
        assert ours == theirs > 500

    return check


def test_malloc(assert_same_count):
    libc = shutil.copy("/lib/x86_64-linux-gnu/libc.so.6", Path.cwd())
    loader = ["/lib64/ld-linux-x86-64.so.2", "--library-path", str(Path.cwd())]
    command = [*loader, "/usr/bin/find", "/usr/include/linux", "-name", "nothing"]
    assert_same_count(libc, "malloc", command)


def test_cpython(assert_same_count):
    python = shutil.copy("/usr/bin/python3", Path.cwd())
    Path("parse.py").write_text("for n in range(1000): float(f'{n}.5')\n")
    assert_same_count(python, "PyFloat_FromString", [python, "-I", "-S", "parse.py"])
