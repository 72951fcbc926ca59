"""Each mistake gets its own message, starts no command and leaves the last recording alone."""

import random
import shutil
from pathlib import Path

import pytest

from recordings import EPOLL, EVERY_OTHER, EVERY_OTHER_LEGACY, scriptlet

guest = pytest.mark.guest


@pytest.mark.root
@pytest.mark.parametrize(
    "name, phrases",
    [
        ("syntax", ["syntax.c:5:10: error: use of undeclared identifier"]),
        pytest.param(
            "unchecked_lookup",
            ["unchecked_lookup.c:14: ", "unchecked map lookup", "| return *count;"],
            marks=guest,
        ),
        pytest.param("unbounded_loop", ["unbounded_loop.c:7: ", "unbounded loop"], marks=guest),
        pytest.param("out_of_range", ["out_of_range.c:7: ", "out-of-range access"], marks=guest),
        pytest.param("deep_stack", ["deep_stack.c:18: ", "stack too large"], marks=guest),
        ("large_frame", ["large_frame.c:6:", "stack is too large"]),
        ("past_the_record", ["past_the_record.c:5: ", "out-of-range", "ret at 16"]),
        ("raw_pointer", ["raw_pointer.c:5: ", "bpf_probe_read_user"]),
        ("not_a_map", ["`plain_global` is used as a map, but is not one"]),
        ("short_map", ["`too_short` in the section `maps` is not a map"]),
        ("impossible_map", ["cannot create the map `no_entries`", "max_entries 0"]),
        ("misspelt_event", [f"did you mean `{EPOLL}`"]),
        ("no_result", ["`no_result` returns void"]),
        ("no_section", ["no function is attached to an event"]),
        ("undefined_function", ["`defined_nowhere` is used but not defined"]),
        ("pointer_in_global", ["`wanted` is initialised with a pointer"]),
        ("unsized_map", ["cannot create the map `no_entries`", "max_entries 0"]),
    ],
)
def test_bad_scriptlet(refusal, name, phrases):
    stderr = refusal("-e", shutil.copy(scriptlet(f"bad/{name}"), "."))
    assert stderr.startswith("error: ")
    for phrase in phrases:
        assert phrase in stderr


@pytest.mark.root
def test_a_repeated_diagnostic_is_shown_once(refusal):
    stderr = refusal("-e", shutil.copy(scriptlet("bad/large_copy"), "."))
    assert stderr.count("BPF stack limit") == 1


@pytest.mark.root
def test_runaway_loop_is_rejected_or_reported(perflet, epoll_calls):
    result = perflet("record", "-e", scriptlet("bad/runaway_loop"), epoll_calls, 1, status=None)
    assert ("unbounded loop" if result.returncode else "was cut short") in result.stderr


@pytest.mark.root
def test_verifiers_log_needs_verbose(refusal):
    source = scriptlet("bad/unchecked_lookup")
    assert "call bpf_map_lookup_elem" not in refusal("-e", source)
    assert "call bpf_map_lookup_elem" in refusal("-v", "-e", source)


@pytest.mark.root
def test_licence_is_the_scriptlets_own(refusal):
    assert "GPL-compatible" in refusal("--clang-opt=-DNEEDS_GPL", "-e", scriptlet("licensed"))


@pytest.mark.root
@pytest.mark.parametrize(
    "arguments, status, phrase",
    [
        (["-e", "cpu-clok"], 1, "did you mean `cpu-clock`?"),
        (["-e", "sched_switch"], 1, "`sched:sched_switch`"),
        (["-e", "sched:sched_swich"], 1, "did you mean `sched:sched_switch`"),
        (["-e", "nothing:like_*"], 1, "no tracepoint matches `nothing:like_*`"),
        (["-e", "missing/filter.c"], 1, "missing/filter.c: No such file"),
        (["-e", EPOLL, "--filter", "nonsense > 1"], 1, "does not accept the filter `nonsense > 1`"),
        (["-e", EVERY_OTHER, "--clang-path", "/no/clang"], 1, "`/no/clang`"),
        (["-e", EVERY_OTHER, "--filter", "epfd > 1"], 2, "--filter cannot be applied"),
        (["-e", f"{EVERY_OTHER}:u"], 2, "the modifier in `:u` cannot be applied"),
        (["-e", EVERY_OTHER, "-F", 99], 2, "-F cannot be applied"),
        (["-e", "/etc/passwd"], 2, "is not a scriptlet"),
        (["-o", "no/such/folder"], 1, "cannot create no/such/folder"),
        (["-o", "/usr"], 1, "/usr is a folder, and not a recording"),
    ],
)
def test_bad_request(refusal, arguments, status, phrase):
    assert phrase in refusal(*arguments, status=status)


@pytest.mark.parametrize(
    "arguments, status, phrase",
    [
        (["-b"], 2, "perf's option `-b` is not supported"),
        (["--branch-any"], 2, "perf's option `--branch-any` is not supported"),
        (["--evnet", "x"], 2, "did you mean `--event`?"),
        (["-F", "fast"], 2, "-F: `fast` is not a positive number"),
        (["-F", 1, "-c", 1], 2, "-F and -c exclude each other"),
        (["--filter", "x"], 2, "must follow the -e"),
        (["-e", "cpu-clock", "--filter", "x"], 2, "--filter applies to tracepoints"),
        (["-p", 2**22 + 1], 1, "there is no process 4194305"),
        (["--run-as", "no such user"], 1, "there is no user `no such user`"),
    ],
)
def test_bad_usage(refusal, arguments, status, phrase):
    assert phrase in refusal(*arguments, status=status)


@pytest.mark.root
def test_command_that_cannot_run(refusal):
    assert "cannot run no-such-program: No such file" in refusal(command=["no-such-program"])


@pytest.mark.root
def test_malformed_objects(refusal, perflet, tool):
    perflet("compile", EVERY_OTHER_LEGACY, "-o", "good.o")
    good = Path("good.o").read_bytes()
    tool("gcc")("-c", scriptlet("bad/no_section"), "-o", "native.o")
    Path("empty.o").touch()
    Path("text.o").write_text("int main;")
    Path("cut.o").write_bytes(good[: len(good) // 2])
    for name in ["native.o", "empty.o", "text.o", "cut.o"]:
        assert refusal("-e", name).startswith(f"error: {name}: ")


@pytest.mark.root
def test_damaged_objects_never_crash(perflet):
    perflet("compile", "--clang-opt=-g0", EVERY_OTHER_LEGACY, "-o", "good.o")
    chance = random.Random(1)
    for _ in range(60):
        damaged = bytearray(Path("good.o").read_bytes())
        for _ in range(3):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        Path("damaged.o").write_bytes(damaged)
        result = perflet("record", "--dry-run", "-e", "damaged.o", "true", status=None)
        assert result.returncode == 0 or (result.returncode == 1 and "damaged.o" in result.stderr)
