"""`perflet test`."""

import os
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.root


def verdicts(result):
    return {line.split()[1]: line.split()[0] for line in result.stdout.splitlines()}


@pytest.mark.guest
def test_everything_passes_from_the_program_alone(perflet, tool):
    result = tool(shutil.copy(perflet.path, os.getcwd()))("test")
    assert result.stdout.splitlines()[0].endswith("56 samples for 111 calls")
    assert {name for name, verdict in verdicts(result).items() if verdict != "passed"} <= {
        "hardware-events"
    }
    assert os.listdir() == ["perflet"]


def test_without_clang_only_its_checks_are_skipped(perflet):
    result = perflet("test", "scriptlet", "comp", env={"PATH": "/nowhere"})
    assert verdicts(result) == {"scriptlet": "passed", "compiler": "skipped"}
    assert "install clang-19" in result.stdout


def test_a_broken_compiler_fails(perflet):
    Path("clang-19").symlink_to(shutil.which("false"))
    result = perflet("test", "compiler", env={"PATH": os.getcwd()}, status=1)
    assert verdicts(result) == {"compiler": "failed"}


def test_pattern_that_matches_nothing(perflet):
    assert "legacy-maps" in perflet("test", "nothing", status=2).stderr
