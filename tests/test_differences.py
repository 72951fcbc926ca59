"""Where the docs say that perflet differs from perf 6.12, it has the true answer."""

import re
import struct

import pytest

from builds import GCC
from made_recordings import PID, small_recording
from naming import BASE, Binary, Staged
from perf_data import COMM, CONTEXTS, EXIT, KERNEL, SAMPLE, USER, padded
from scripts import rows_of, stacks_in, symbols_in

RECORD = ["record", "-q", "--no-bpf-event", "-o", "perf.data"]


@pytest.fixture
def both(perflet, new_perf):
    return lambda *arguments: [tool(*arguments).stdout for tool in (perflet, new_perf)]


@pytest.fixture
def program(target):
    return Binary(target(GCC, "stacks.c"))


def inside(binary, function):
    return binary.mapped(binary.symbols()[function][2])


def test_a_sample_after_its_threads_exit(both, program):
    staged = Staged().map_code(program)
    staged.data.add(COMM, struct.pack("<II", PID, PID) + padded("app"))
    staged.data.add(EXIT, struct.pack("<IIIIQ", PID, 1, PID, 1, 0))
    staged.sample(inside(program, "main")).write()
    assert [text.split()[0] for text in both("script")] == ["app", f":{PID}"]


def test_a_stray_word_that_looks_like_a_context(both, program):
    Staged().map_code(program).sample(inside(program, "spin"), 2**64 - 1).write()
    assert [symbols_in(text) for text in both("script")] == [[["spin"]], [[]]]


def test_a_long_chain(both, program):
    Staged().map_code(program).sample(*[inside(program, "recurse")] * 200).write()
    assert [len(symbols_in(text)[0]) for text in both("script")] == [200, 127]


def test_a_chain_as_long_as_the_kernel_allows_is_marked(perflet, program):
    Staged().map_code(program).sample(*[inside(program, "recurse")] * 127).write()
    result = perflet("script")
    assert symbols_in(result.stdout)[0][-1] == "[truncated]"
    assert "perf_event_max_stack" in result.stderr


def test_unnamed_code_is_counted_once(both):
    Staged().map("/missing/program").sample(BASE + 0x40).write()
    ours, theirs = map(rows_of, both("report", "--stdio", "-g", "none", "-s", "sym"))
    assert list(ours) == ["100.00% 100.00% [.] 0x0000000000000040"]
    assert set(ours) < set(theirs)


def test_a_stray_word_of_the_users_under_the_kernel(both, program):
    staged = Staged().map_code(program)
    kernel = 0xFFFF_FFFF_8100_0000
    chain = [CONTEXTS[KERNEL], kernel, CONTEXTS[USER], inside(program, "spin"), 0x15]
    staged.data.add(SAMPLE, struct.pack("<QiiQQQ5Q", kernel, PID, PID, 1, 1, 5, *chain), KERNEL)
    staged.write()
    texts = both("report", "--stdio", "-g", "none")
    assert [re.search(r"\[(.)\] 0x0+15\b", text)[1] for text in texts] == [".", "k"]


def test_a_limit_keeps_the_innermost_frames_with_children_too(both, program):
    stack = [inside(program, name) for name in ("spin", "recurse", "work", "main")]
    Staged().map_code(program).sample(*stack).write()
    texts = both("report", "--stdio", "-g", "none", "--max-stack", 2)
    assert [("recurse" in text, "main" in text) for text in texts] == [(True, False), (False, True)]


def test_children_from_a_pipe(both):
    texts = both("report", "--stdio", *small_recording().write())
    assert ["Children" in text for text in texts] == [True, False]


def test_a_field_that_is_not_sampled(perflet, new_perf):
    Staged().sample(1).write()
    assert perflet("script", "-F", "tid,cpu").stdout.split() == [str(PID)]
    assert "do not have CPU" in new_perf("script", "-F", "tid,cpu", status=None).stderr


@pytest.mark.root
def test_adding_a_field_keeps_a_tracepoints_chain(both, new_perf):
    new_perf(*RECORD, "-g", "-e", "sched:sched_process_exec", "true")
    assert [bool(symbols_in(text)[0]) for text in both("script", "-F", "+pid")] == [True, False]


def test_the_frame_that_a_handler_returns_to(both, new_perf, program):
    new_perf(*RECORD, "-e", "cpu-clock:u", "--call-graph", "dwarf,16384", program.path, "signal")
    assert ["__restore_rt+0x0" in text for text in both("script", "--no-inline")] == [True, False]


def test_a_function_that_dwarf_names_otherwise(both, new_perf):
    new_perf(*RECORD, "-e", "page-faults:u", "-c", 1, "--call-graph", "dwarf", "true")

    # An inlined call is inside a function at the same address.
    def has_lone_inlined_frame(text):
        return any(
            frame.module == "inlined"
            and frame.address not in [f.address for f in frames if f.module != "inlined"]
            for _, frames in stacks_in(text)
            for frame in frames
        )

    assert [has_lone_inlined_frame(text) for text in both("script")] == [False, True]


def two_stacks(program):
    staged = Staged().map_code(program)
    for leaf in ("work", "spin", "recurse", "spin", "work", "recurse"):
        staged.sample(inside(program, leaf), inside(program, "main"))
    staged.write()


def test_rows_of_equal_weight(perflet, program):
    two_stacks(program)
    text = perflet("report", "--stdio", "-g", "none", "--no-children").stdout
    assert re.findall(r"\[\.\] (\w+)", text) == ["work", "spin", "recurse"]


def test_one_symbol_keeps_its_column(both, program):
    two_stacks(program)
    texts = both("report", "--stdio", "-g", "none", "--symbols", "spin")
    assert ["Symbol" in text for text in texts] == [True, False]


def test_relative_shares_in_call_graphs(both, program):
    staged = Staged().map_code(program)
    for stack in (["spin", "work"], ["spin", "recurse"], ["main"], ["main"]):
        staged.sample(*[inside(program, name) for name in stack])
    staged.write()
    texts = both("report", "--stdio", "--no-children", "-S", "spin", "--percentage", "relative")
    assert [re.findall(r"--([\d.]+)%--", text) for text in texts] == [["50.00"] * 2, ["25.00"] * 2]


def test_a_group_has_a_table_for_each_event(both, new_perf, program):
    new_perf(*RECORD, "-e", "{cpu-clock:u,task-clock:u}", program.path, "recursion")
    assert [text.count("# Samples: ") for text in both("report", "--stdio")] == [2, 1]


def test_events_of_one_type_have_their_own_fields(both, new_perf, program):
    new_perf(*RECORD, "-e", "cpu-clock/time=0/u,task-clock:u", program.path, "recursion")
    timed = r"\d\.\d{6}: +\d+ +task-clock"
    assert [bool(re.search(timed, text)) for text in both("script")] == [True, False]


def test_branch_stacks_count_as_samples(perflet, new_perf, corpus):
    path = next(path for path in sorted(corpus.rglob("*branch*")) if path.is_file())
    options = ["report", "--stdio", "-f", "-s", "comm", "-n", "-g", "none", "-i", path]
    ours = rows_of(perflet(*options).stdout)
    assert ours == rows_of(new_perf(*options, "--no-branch-stack").stdout)
    assert ours != rows_of(new_perf(*options).stdout)
