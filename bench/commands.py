"""The commands that read no recording, and the start and end of `record` in each of its modes."""

import subprocess
from collections.abc import Iterator

from large_program import large_program_to_probe
from recorders import forget_objects, perf_records, perflet_record, settle
from timing import CHECKOUT, PERFLET, Command, Job, perfs
from workloads import shapes_program


def listing_jobs() -> Iterator[Job]:
    yield Job("--version", [PERFLET, "--version"], perfs("--version"), runs=41)
    yield Job("list", [PERFLET, "list"], perfs("list"))
    yield Job("list 'sched:*'", [PERFLET, "list", "sched:*"], perfs("list", "sched:*"))

    for name, path in [
        ("libc", "/lib/x86_64-linux-gnu/libc.so.6"),
        ("huge", str(large_program_to_probe())),
    ]:
        names = perfs("probe", "-x", path, "-F")
        yield Job(f"list -x, {name}", [PERFLET, "list", "-x", path], names, runs=3)
    function = [str(large_program_to_probe()), "unit0140_handle"]
    variables = perfs("probe", "-x", function[0], "-V", function[1])
    yield Job("list -x, a function of huge", [PERFLET, "list", "-x", *function], variables, runs=5)

    source = CHECKOUT / "examples/failed_opens.c"
    includes = [f"-I{CHECKOUT}/include", "-I/usr/include/x86_64-linux-gnu", "-D__x86_64__"]
    clang: Command = ["clang-22", "--target=bpf", "-O2", "-g", *includes, "-c", source]
    yield Job("compile", [PERFLET, "compile", source], {"clang": clang}, prepare=forget_objects)


def mode(name: str, ours: list[str], theirs: list[str], *target: str) -> Job:
    return Job(
        f"record {name}",
        perflet_record(*ours, *target),
        perf_records(*theirs, *target),
        runs=5,
        prepare=settle,
    )


def recording_jobs() -> Iterator[Job]:
    copies = ["-F", "999", "--call-graph", "dwarf"]
    switches = ["-e", "cpu-clock,sched:sched_switch", *copies]
    yield mode("-g -- true", ["-g"], copies, "true")
    yield mode("--off-cpu -- true", ["--off-cpu"], switches, "true")
    for options in [["--call-graph", "dwarf"], ["-z"], ["-o", "-"], ["--overwrite"]]:
        yield mode(f"{' '.join(options)} -- true", options, options, "true")

    forks = ["sh", "-c", "for i in $(seq 1000); do /bin/true; done"]
    yield mode("-- 1,000 processes", [], [], *forks)
    yield mode("-g -- 1,000 processes", ["-g"], copies, *forks)

    with subprocess.Popen([shapes_program(), "idle", "2000"], stdout=subprocess.PIPE) as idle:
        try:
            assert idle.stdout and idle.stdout.readline()
            target = ["-p", str(idle.pid), "true"]
            yield mode("-p, 2,000 threads", [], [], *target)
            yield mode("-g -p, 2,000 threads", ["-g"], copies, *target)
            yield mode("--off-cpu -p, 2,000 threads", ["--off-cpu"], switches, *target)
        finally:
            idle.kill()


def jobs() -> Iterator[Job]:
    yield from listing_jobs()
    yield from recording_jobs()
