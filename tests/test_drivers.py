"""The command lines with which other tools run perf."""

import signal

import pytest

from scripts import symbols_in

pytestmark = [pytest.mark.root, pytest.mark.usefixtures("own_cache")]

CARGO_FLAMEGRAPH = "record -F 997 --call-graph dwarf,64000 -g".split()


def assert_stacks_reach_main(script_output):
    inside = [stack for stack in symbols_in(script_output) if "spin" in stack]
    assert inside and all("main" in stack for stack in inside)


@pytest.mark.parametrize("recording, reading", [([], []), (["-z=3"], ["--no-inline"])])
def test_cargo_flamegraph(perflet, program, recording, reading):
    perflet("--help")
    perflet(*CARGO_FLAMEGRAPH, *recording, "-o", "perf.data", program("spin"), 100)
    assert_stacks_reach_main(perflet("script", "--force", *reading, "-i", "perf.data").stdout)


def test_cargo_flamegraph_on_running_processes(perflet, tool, program):
    """It ends by Ctrl-C, and takes any status but 0 for a failure."""
    processes = [tool(program("spin")).start(60000) for _ in range(2)]
    for process in processes:
        process.wait_for("ready")
    pids = ",".join(str(process.pid) for process in processes)
    recorder = perflet.start(*CARGO_FLAMEGRAPH, "-o", "perf.data", "-p", pids)
    recorder.wait_for("recording")
    # The three share the CPUs, so the others have run too once this has.
    tool(program("spin"))(100)
    recorder.send_signal(signal.SIGINT)
    recorder.finish()
    assert_stacks_reach_main(perflet("script", "--force", "-i", "perf.data").stdout)


@pytest.mark.parametrize(
    "options",
    [
        ["-q", "-e", "cpu-clock", "-F 1000", "-g", "-o", "out", "--"],
        "-o out --call-graph dwarf -z --sample-cpu --switch-events --event sched:sched_switch "
        "--event cpu-clock -m 8M".split(),
        "--call-graph=dwarf --output=out --freq=299 --event=cpu-clock:u,task-clock:u".split(),
    ],
    ids=["0x", "hotspot", "rustc-perf"],
)
def test_others(perflet, program, options):
    """With clocks in place of counters, which this machine may lack."""
    perflet("record", *options, program("spin"), 100)
    assert_stacks_reach_main(perflet("script", "-i", "out").stdout)
