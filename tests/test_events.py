"""Raw events, PMUs and hybrid CPUs. With no counters to run on, attributes are compared."""

import re

import pytest

from sysfs import HYBRID, PLAIN, RAW, WORKING_HYBRID, sysfs

COMPARED = ["type", "config", "config1", "config2", "sample_freq", "freq", "precise_ip", "pinned"]
COMPARED += [f"exclude_{mode}" for mode in ["user", "kernel", "hv", "idle", "host"]]


def numbers_in(text):
    """The fields of an attribute, as perflet or perf prints them."""
    found = {name: re.search(rf"\b{name}(?: }})?[ =]+(0x\w+|\d+)", text) for name in COMPARED}
    return {name: int(match[1], 0) for name, match in found.items() if match and match[1] != "0"}


@pytest.fixture
def plan(perflet):
    """{name: (attribute, CPUs)} for the events that perflet would open."""

    def run(env, *options):
        stderr = perflet("record", "-v", "--dry-run", *options, "true", env=env).stderr
        places = dict(re.findall(r"(?m)^(\S+) is only on CPUs (\S+)$", stderr))
        events = re.findall(r"(?m)^# event : name = (\S+), (, type.*)", stderr)
        return {name: (numbers_in(rest), places.get(name)) for name, rest in events}

    return run


def first_attempt(perf, env, event):
    """The first attribute that perf tries to open on its command."""
    stderr = perf("record", "-vv", "-e", event, "-o", "theirs", "true", env=env, status=None).stderr
    attempts = re.findall(r"(?s)perf_event_attr:\n(.*?)sys_perf_event_open: pid (-?\d+)", stderr)
    return next(numbers_in(text) for text, pid in attempts if int(pid) > 0)


@pytest.mark.root
@pytest.mark.parametrize(
    "event",
    [
        "r01c4",
        "r1a8:u",
        "cpu/event=0x3c,umask=1,inv,cmask=2/",
        "cpu/event=0x28f,period=1000/kD",
        "cpu/mem-loads,ldlat=30/pp",
        "cpu/config=0x100,event=3,config1=5,config2=6/G",
        "cpu/instructions/I",
        "cpu/r1a8/",
        "mem-loads:uh",
        "software/config=0/",
    ],
)
def test_attributes_are_those_of_perf(plan, perf, event):
    env = sysfs(PLAIN)
    assert plan(env, "-e", event) == {event: (first_attempt(perf, env, event), None)}


@pytest.mark.root
@pytest.mark.parametrize("event", ["cycles", "cycles:u", "r1a8", "mem-loads", "cpu_atom/cycles/"])
def test_hybrid_attributes_are_those_of_perf(plan, perfs, event):
    """perf 6.12 leaves out the extended type once this machine has refused it."""
    env = sysfs(HYBRID)
    attribute, _ = next(iter(plan(env, "-e", event).values()))
    assert attribute == first_attempt(perfs[0], env, event)


def codes(events):
    return {
        name: (attribute.get("type", 0), attribute.get("config", 0), cpus)
        for name, (attribute, cpus) in events.items()
    }


def test_each_kind_of_core_gets_its_own_event(plan):
    events = "cycles:u,LLC-loads/period=9/u,r1a8:u,slots:u,cpu_atom/event=1/u,cs:u"
    assert codes(plan(sysfs(HYBRID), "-e", events)) == {
        "cpu_atom/cycles/u": (0, 910 << 32, "1"),
        "cpu_core/cycles/u": (0, RAW << 32, "0"),
        "cpu_atom/LLC-loads,period=9/u": (3, 910 << 32 | 2, "1"),
        "cpu_core/LLC-loads,period=9/u": (3, RAW << 32 | 2, "0"),
        "cpu_atom/r1a8/u": (910, 0x1A8, "1"),
        "cpu_core/r1a8/u": (RAW, 0x1A8, "0"),
        "cpu_core/slots/u": (RAW, 0x400, "0"),
        "cpu_atom/event=1/u": (910, 1, "1"),
        "cs:u": (1, 3, None),
    }


def test_cores_that_are_not_recorded_get_no_event(plan, perflet):
    env = sysfs(HYBRID)
    assert list(plan(env, "-C", 1, "-e", "cycles:u")) == ["cpu_atom/cycles/u"]
    stderr = perflet("record", "--dry-run", "-C", 1, "-e", "slots", env=env, status=1).stderr
    assert "none of the recorded CPUs" in stderr


@pytest.mark.root
def test_the_default_event_is_tried_on_each_kind_of_core(perflet):
    stderr = perflet("record", "-v", "--dry-run", "true", env=sysfs(HYBRID)).stderr
    assert "no counter samples cpu_atom/cycles/ here" in stderr


@pytest.mark.parametrize("event", ["reads:u", "imc/reads/u", "uncore_imc/reads/u", "*imc*/READS/u"])
def test_a_family_of_pmus(plan, event):
    assert {
        name.lower(): code for name, code in codes(plan(sysfs(PLAIN), "-e", event)).items()
    } == {
        "uncore_imc_0/reads/u": (900, 4, "0"),
        "uncore_imc_1/reads/u": (901, 4, "1"),
    }


def test_a_term_replaces_that_of_the_named_event(plan):
    events = plan(sysfs(PLAIN), "-e", "mem-loads/ldlat=4/u,uncore_imc_1/channel_reads,channel=3/u")
    (loads, _), (reads, _) = events.values()
    assert (loads["config1"], reads["config2"]) == (4, 0x30)


@pytest.mark.parametrize(
    "event, status, phrase",
    [
        ("cpu/umsak=1/", 1, "did you mean `umask`"),
        ("cpu/mem-load/", 1, "did you mean `mem-loads`"),
        ("cpux/event=1/", 1, "unknown event or PMU `cpux`"),
        ("mem_load_retired.l1_miss", 1, "no tables of vendors' events"),
        ("cpu/umask=0x100/", 2, "`umask` is at most 0xff"),
        ("cpu/event=x/", 2, "needs a number, not `x`"),
        ("cpu/mem-loads,instructions/", 2, "are two events"),
        ("channel_reads", 2, "needs `channel=N`"),
        ("imc/filter=1/", 1, "`filter` of uncore_imc_0 is not supported"),
        ("intel_pt//u", 2, "hardware trace"),
        ("cpu/event=1,percore/", 2, "the term `percore` is not supported"),
        ("cycles/umask=1/", 2, "the term `umask` is not supported"),
        ("{cycles,cs}:W", 2, "the modifier `W`"),
        ("{uncore_imc_0/reads/,uncore_imc_1/reads/}", 1, "cannot be in one group"),
        ("cs/stack-size=4096/", 2, "`stack-size` needs"),
    ],
)
def test_mistakes_are_named(perflet, event, status, phrase):
    result = perflet("record", "-e", event, "true", env=sysfs(PLAIN), status=status)
    assert phrase in result.stderr


def test_a_hybrid_processor_has_no_pmu_called_cpu(perflet):
    env = sysfs(HYBRID)
    assert "list /TERMS/" in perflet("record", "-e", "cpu/inv/", "true", env=env, status=1).stderr
    assert "cpu_atom/TERMS/" in perflet("list", "/TERMS/", env=env).stdout


def test_list_shows_events_and_terms(perflet):
    env = sysfs(PLAIN)
    text = perflet("list", "cpu/*", "reads", env=env).stdout
    assert re.search(r"cpu/mem-loads/ .*event=0xcd,umask=0x1,ldlat=2", text)
    assert re.search(r"cmask +config:24-31", text)
    assert "uncore_imc_1/reads/" in text and ".unit" not in text


@pytest.mark.root
def test_a_recording_on_two_kinds_of_core(record, perfs, program):
    script = f"taskset -c 0 {program('spin')} 30; taskset -c 1 {program('spin')} 30"
    options = ["--sample-cpu", "-e", "{ticks,r1}", "sh", "-c", script]
    recording = record(*options, env=sysfs(WORKING_HYBRID))
    assert {sample.group("event", "cpu") for sample in recording.samples} == {
        ("cpu_core/ticks/", "000"),
        ("cpu_core/r1/", "000"),
        ("cpu_atom/ticks/", "001"),
        ("cpu_atom/r1/", "001"),
    }
    for perf in perfs:
        header = perf("report", "-i", "perf.data", "--header-only", "-I").stdout
        assert "# group: {cpu_atom/ticks/,cpu_atom/r1/}" in header
        assert "# group: {cpu_core/ticks/,cpu_core/r1/}" in header
        assert "cpu_atom cpu list : 1" in header
        assert "cpu_core pmu capabilities: pmu_name=cpu_core" in header
