"""Hooks in sections "UBPF;NAME", which run as BPF in user space."""

import re
from errno import ENOENT

import pytest

from harness import CHECKOUT
from recordings import define, scriptlet

pytestmark = pytest.mark.root

COUNTED = "count 1111, samples 111\n"
FAULTS = scriptlet("ubpf_faults")


@pytest.fixture
def run_hooks(perflet, record, epoll_calls):
    """Records 111 calls, checks that the file is complete, and gives the finished process."""

    def run(source, flags="", status=0):
        options = [f"--clang-opt={flags}"] if flags else []
        finished = perflet(
            "record", *options, "-o", "perf.data", "-e", source, epoll_calls, 111, status=status
        )
        finished.samples = len(record.read(finished))
        return finished

    return run


@pytest.fixture
def plain_object(tool):
    """Compiles a scriptlet with clang alone."""

    def build(source, flags, clang="clang-22"):
        headers = [f"-I{CHECKOUT}/include", "-idirafter", "/usr/include/x86_64-linux-gnu"]
        tool(clang)("--target=bpf", "-O2", *headers, *flags.split(), "-c", source, "-o", "plain.o")
        return "plain.o"

    return build


@pytest.mark.parametrize("maps", ["", "-DLEGACY_MAP"])
@pytest.mark.parametrize("calls", ["", "-DBY_NUMBER"])
def test_hooks_share_a_map_with_the_kernel(run_hooks, maps, calls):
    assert run_hooks(scriptlet("ubpf_count"), f"{maps} {calls}".strip()).stdout == COUNTED


@pytest.mark.parametrize("clang", ["clang-14", "clang-22"])
@pytest.mark.parametrize("form", ["-g", "-g -DLEGACY_MAP", "-DLEGACY_MAP"])
@pytest.mark.parametrize("calls", ["", "-DBY_NUMBER"])
def test_object_from_plain_clang(run_hooks, plain_object, clang, form, calls):
    built = plain_object(scriptlet("ubpf_count"), f"{form} {calls}", clang)
    assert run_hooks(built).stdout == COUNTED


@pytest.mark.parametrize("flags", ["-g", "-g -DSTORAGE=static", ""])
def test_globals_are_shared_and_hooks_run_in_order(run_hooks, plain_object, flags):
    built = plain_object(scriptlet("ubpf_globals"), flags)
    assert run_hooks(built).stdout == "calls 1111\ncountdown 89\n"


def test_the_form_first_posted(run_hooks, plain_object):
    source = scriptlet("ubpf_first_posted")
    for form in [source, plain_object(source, "")]:
        finished = run_hooks(form)
        assert finished.stdout == f"{finished.samples} samples\n"


def test_every_function(run_hooks):
    finished = run_hooks(scriptlet("ubpf_functions"))
    assert finished.stdout == f"pear  |0 1 0\nsum 30\nnot a map: {-ENOENT}\n"
    assert re.search("`report`.* not a map", finished.stderr)


@pytest.mark.parametrize(
    "mistake, message",
    [
        ("OUT_OF_BOUNDS", "cannot read 4 bytes at .*: out of bounds"),
        ("READ_ONLY", "cannot write 4 bytes at .*: it is read-only"),
        ("RUNAWAY", "still running after 3 seconds"),
        ("BAD_FORMAT", "ubpf_printf: cannot read a string at 0x12345678"),
        ("BAD_STRING", "ubpf_printf: cannot read a string at 0x12345678"),
        ("SHORT_VALUE", "ubpf_map_lookup_elem: cannot write 64 bytes"),
        ("KERNEL_FUNCTION", "there is no function number 14"),
    ],
)
def test_a_fault_names_its_line_and_costs_no_sample(run_hooks, mistake, message):
    before, _ = FAULTS.read_text().split(f"// {mistake}")
    line = before.count("\n") + 1
    finished = run_hooks(FAULTS, f"-D{mistake}", status=1)
    assert re.search(f"ubpf_faults.c:{line}: {message}", finished.stderr)
    assert "the hook `mistake`" in finished.stderr
    assert finished.samples == 111


def test_a_fault_with_no_lines_names_its_instruction(run_hooks, plain_object):
    finished = run_hooks(plain_object(FAULTS, "-DOUT_OF_BOUNDS"), status=1)
    assert re.search(r"instruction \d of `element`: cannot read", finished.stderr)


def test_unknown_hook(refusal):
    message = refusal(*define("HOOK", "perf_record_stop"), "-e", FAULTS)
    assert "perf_record_stop" in message
    assert "perf_record_start, perf_record_end and perf_record_exit" in message


def test_unknown_function(refusal):
    message = refusal("--clang-opt=-DUNKNOWN_FUNCTION", "-e", FAULTS)
    assert "no function `ubpf_puts`" in message and "ubpf_printf" in message
