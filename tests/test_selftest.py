"""`perflet test`."""

import os
import shutil
from pathlib import Path

import pytest

from harness import GUEST

pytestmark = pytest.mark.root

KPROBE_CHECKS = ["kernel-probe", "kernel-arguments"]


def verdicts(result):
    return {line.split()[1]: line.split()[0] for line in result.stdout.splitlines()}


@pytest.mark.guest
def test_everything_passes_from_the_program_alone(perflet, tool):
    result = tool(shutil.copy(perflet.path, os.getcwd()))("test")
    assert result.stdout.splitlines()[0].endswith("56 samples for 111 calls")
    optional = {"hardware-events"} if GUEST else {"hardware-events", *KPROBE_CHECKS}
    assert {name for name, verdict in verdicts(result).items() if verdict != "passed"} <= optional
    assert {"pinning", "user-probe", *KPROBE_CHECKS} <= verdicts(result).keys()
    assert os.listdir() == ["perflet"]


def test_probes_and_pinning_need_neither_symbols_nor_clang(perflet, tool):
    tool("strip")("-o", "stripped", perflet.path)
    result = tool(os.path.abspath("stripped"))(
        "test", "user-probe", "pinning", env={"PATH": "/nowhere"}
    )
    assert verdicts(result) == {"pinning": "passed", "user-probe": "passed"}
    assert result.stderr == ""


def test_kernel_probes_are_skipped_only_for_want_of_kprobes(perflet):
    lines = perflet("test", *KPROBE_CHECKS).stdout.splitlines()
    assert len(lines) == len(KPROBE_CHECKS)
    assert all(line.startswith("passed") or "no kprobes" in line for line in lines)


def test_without_clang_only_its_checks_are_skipped(perflet):
    result = perflet("test", "scriptlet", "comp", env={"PATH": "/nowhere"})
    assert verdicts(result) == {"scriptlet": "passed", "compiler": "skipped"}
    assert "install clang-22" in result.stdout


def test_a_broken_compiler_fails(perflet):
    Path("clang-22").symlink_to(shutil.which("false"))
    result = perflet("test", "compiler", env={"PATH": os.getcwd()}, status=1)
    assert verdicts(result) == {"compiler": "failed"}


def test_pattern_that_matches_nothing(perflet):
    assert "legacy-maps" in perflet("test", "nothing", status=2).stderr
