"""`record --runtime-frames`, with the real runtimes."""

import os
from pathlib import Path

import pytest

from builds import TARGETS
from harness import DEV_CACHE
from scripts import names_by

pytestmark = pytest.mark.usefixtures("own_cache")

RECORD = ["record", "-g", "-e", "cpu-clock:u"]
HINT = "start it with `perflet record -g --runtime-frames`"
VARIABLES = ["NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "PYTHONPERFSUPPORT", "PYTHON_PERF_JIT_SUPPORT"]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=["node", "java", "python"])
def command(request, tool, scratch):
    """Each spends its time in a function `inner`, which `outer` calls."""
    if request.param == "node":
        return ["node", TARGETS / "runtime_work.js"]
    if request.param == "java":
        if not (scratch / "RuntimeWork.class").exists():
            tool("javac")("-d", scratch, TARGETS / "RuntimeWork.java")
        # It waits for each compilation, which on a busy machine might come only at the end.
        return ["java", "-Xbatch", "-XX:-Inline", "-cp", scratch, "RuntimeWork"]

    python = DEV_CACHE / "python-3.12/bin/python3"
    if not python.exists():
        pytest.skip("needs CPython 3.12: run scripts/fetch-python")
    return [python, TARGETS / "runtime_work.py"]


def test_stacks_are_whole_and_name_the_users_functions(perflet, command):
    assert HINT not in perflet(*RECORD, "--runtime-frames", "--", *command).stderr
    assert sorted(os.listdir()) == ["cache", "perf.data"]

    stacks = names_by(perflet)
    inside = [stack for stack in stacks if any("inner" in name for name in stack)]
    whole = [stack for stack in inside if stack[-1] in ("_start", "clone3")]
    assert len(inside) > 20
    assert sum(any("outer" in name for name in stack) for stack in whole) > 0.9 * len(inside)

    report = perflet("report", "-g", "none")
    assert "inner" in report.stdout and HINT not in report.stderr


def test_a_log_that_node_was_asked_for_stays(perflet):
    perflet(*RECORD, "--runtime-frames", "--", "sh", "-c", "node -e 1; node --prof -e 1")
    (log,) = Path().glob("isolate-*.log")
    assert "profiler," in log.read_text()


def test_the_closing_note_suggests_it(perflet, command):
    assert HINT in perflet(*RECORD, "--", *command).stderr
    assert HINT in perflet("report").stderr


def test_it_is_not_suggested_for_an_older_python(perflet):
    assert HINT not in perflet(*RECORD, "/usr/bin/python3", TARGETS / "runtime_work.py").stderr


def test_what_the_user_has_set_prevails(perflet):
    own = dict(zip(VARIABLES, ["--perf-prof", "-XX:-PreserveFramePointer", "0"]))
    shown = perflet(*RECORD, "--runtime-frames", "printenv", *own, env=own).stdout.splitlines()
    assert shown[0] == "--interpreted-frames-native-stack --perf-prof"
    assert shown[1].endswith(" -XX:+PreserveFramePointer -XX:-PreserveFramePointer")
    assert shown[2] == "0"


def test_without_it_the_environment_is_left_alone(perflet):
    assert perflet(*RECORD, "printenv", *VARIABLES, status=1).stdout == ""


def test_it_cannot_reach_a_running_process(refusal):
    assert "NODE_OPTIONS" in refusal("--runtime-frames", "-p", os.getpid(), status=2)
