"""The stacks that a hook on `sample` is given."""

import shutil
import subprocess
from collections import namedtuple

import pytest

from builds import TARGETS, line_of
from recordings import scriptlet

pytestmark = [pytest.mark.root, pytest.mark.usefixtures("own_cache")]

Stack = namedtuple("Stack", "id is_cut frames")
Frame = namedtuple("Frame", "address function binary line is_in_kernel is_inlined")

GCC = "gcc -g -O0 -fno-omit-frame-pointer -Wl,--build-id"
HOOK = ["-e", scriptlet("hooks_stacks")]
CALLS = [*HOOK, "-e", "syscalls:sys_enter_getppid"]


def stacks_in(text):
    """The last is the first again."""
    stacks = []
    for kind, *cells in (line.split("\t") for line in text.splitlines()):
        if kind == "stack":
            stacks.append(Stack(*map(int, cells), []))
        elif kind == "frame":
            stacks[-1].frames.append(Frame(int(cells[0]), *cells[1:3], *map(int, cells[3:])))
    return stacks


def names(stack):
    return [frame.function for frame in stack.frames if not frame.is_in_kernel]


@pytest.fixture
def nested(target):
    return target(GCC, "nested_calls.c")


@pytest.mark.parametrize("method", ["-g", "--call-graph=fp", "--call-graph=dwarf,32768"])
def test_frames_have_names_and_last(perflet, nested, method):
    stacks = stacks_in(perflet("record", method, *CALLS, "--", nested, 2).stdout)
    assert stacks == [stacks[0]] * 4 and (stacks[0].id, stacks[0].is_cut) == (1, 0)
    assert names(stacks[0])[:5] == ["inlined", "inner", "outer", "outer", "main"]

    inlined, inner, outer, *_ = (frame for frame in stacks[0].frames if not frame.is_in_kernel)
    assert (inlined.is_inlined, inner.is_inlined, inner.binary) == (1, 0, str(nested))
    assert inlined.address == inner.address != outer.address
    assert outer.line == line_of("nested_calls.c", "    INNER();")


def test_kernel_frames_come_first(perflet):
    text = perflet("record", "-g", *HOOK, "-e", "sched:sched_process_exec", "--", "true").stdout
    frames = stacks_in(text)[0].frames
    assert frames[0].is_in_kernel and not frames[-1].is_in_kernel
    assert any("execve" in frame.function for frame in frames if frame.is_in_kernel)


def test_processes_share_a_stack_but_have_their_own_addresses(perflet, nested):
    text = perflet("record", "-g", *CALLS, "--", "sh", "-c", "$0 1; $0 2; $0 1", nested).stdout
    stacks = [stack for stack in stacks_in(text) if "inner" in names(stack)]
    assert stacks[0].id == stacks[6].id == stacks[3].id - 1

    printed = perflet("script", "-F", "ip", "-G", "--comms", nested.name).stdout.split()
    firsts = [stack.frames[0].address for stack in stacks[:9]]
    assert firsts == [int(address, 16) for address in printed]


@pytest.mark.parametrize("method", ["-g", "--call-graph=dwarf"])
def test_a_cut_stack_says_so(perflet, nested, method):
    stack = stacks_in(perflet("record", method, *CALLS, "--", nested, 30).stdout)[0]
    assert stack.is_cut and names(stack)[-1] == "outer"


def test_without_stacks_there_are_no_frames(perflet, nested):
    assert stacks_in(perflet("record", *CALLS, "--", nested).stdout) == [(0, 0, [])] * 4


@pytest.mark.parametrize("method", ["-g", "--call-graph=fp"])
def test_a_rebuilt_program_gets_no_other_builds_names(perflet, target, nested, method):
    other = target(f"{GCC} -DINNER=other", "nested_calls.c")
    shutil.copy(nested, "app")
    # The times of files are only as fine as the kernel's tick.
    script = "./app; sleep 0.05; cp $0 app; ./app 2"
    command = ["sh", "-c", script, other]
    text = perflet("record", method, *CALLS, "--", *command).stdout
    stacks = [
        names(it) for it in stacks_in(text)[:-1] if any("/app" in f.binary for f in it.frames)
    ]
    assert len(stacks) == 6
    assert all("other" not in stack for stack in stacks[:3])
    assert all(stack[1] == "other" for stack in stacks[3:])


@pytest.mark.parametrize("name, expected", [("other", ""), ("inner", "inner")])
def test_a_program_that_is_overwritten_while_it_is_being_named(
    perflet, target, nested, name, expected
):
    """The hook overwrites it after its first sample, with places still to be named."""
    shutil.copy(nested, "app")
    shutil.copy(
        target(f"{GCC} -DINNER=other", "nested_calls.c") if name == "other" else nested, "next"
    )
    events = ["-e", scriptlet("hooks_overwriting"), "-e", "syscalls:sys_enter_getppid"]
    result = perflet("record", "-N", "--call-graph=fp", *events, "--", "./app", 1, "again")
    assert result.stdout.splitlines()[::3] == ["inner", expected]


@pytest.mark.parametrize("method", ["-g", "--call-graph=fp"])
def test_a_program_in_a_container_has_its_own_names(perflet, target, nested, method):
    shutil.copy(target(f"{GCC} -DINNER=other", "nested_calls.c"), "app")
    inside = ["unshare", "--mount", "sh", "-c", "mount --bind $0 app && exec ./app", nested]
    options = {"stdin": subprocess.PIPE}
    recorder = perflet.under("sh", "-c", 'exec "$@" >&2', "sh")
    process = recorder.start("record", method, *CALLS, "--", *inside, **options)
    process.wait_for("\tinner\t")
    assert "\tother\t" not in process.finish(input="").stderr


def test_code_that_is_generated_while_recording_is_named(perflet):
    node = ["node", "--perf-basic-prof-only-functions", TARGETS / "runtime_work.js", 1000]
    text = perflet("record", "-g", *HOOK, "-e", "cpu-clock:u", "--", *node).stdout
    innermost = [stack.frames[0].function for stack in stacks_in(text) if stack.frames]
    assert all(any(name in it for it in innermost) for name in ("inner", "late"))
