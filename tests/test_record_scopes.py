"""-u and -G, for plain events, scriptlets and probes alike. Both look at the whole system."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from recordings import EPOLL, keep_all, scriptlet
from scripts import samples_by

pytestmark = [pytest.mark.guest_only, pytest.mark.usefixtures("own_cache")]

CGROUPS = Path("/sys/fs/cgroup")
UID = 54321

PROBE = "exec=libc;call=syscall"
EVERY_KIND = [*keep_all(EPOLL), "-e", f"{EPOLL}/name=plain/", "-e", PROBE]


def every_kind(count):
    return {EPOLL: count, "plain": count, "perf_bpf_probe:call": count}


@pytest.fixture
def cgroups():
    """`web`, with `web/inner` below it, and `db`."""
    # As an init system does. Until then the kernel takes no events for a cgroup.
    (CGROUPS / "cgroup.subtree_control").write_text("+pids")
    folders = [CGROUPS / name for name in ["web", "web/inner", "db"]]
    for folder in folders:
        folder.mkdir(exist_ok=True)


def inside(cgroup, command):
    return f"(echo 0 >{CGROUPS}/{cgroup}/cgroup.procs; exec {command})"


@pytest.mark.usefixtures("cgroups")
def test_cgroups(perflet, new_perf, epoll_calls):
    calls = {"web": 3, "web/inner": 5, "db": 7, ".": 11, "late": 13}
    steps = [inside(cgroup, f"{epoll_calls} {count}") for cgroup, count in calls.items()]
    script = "; ".join([f"mkdir {CGROUPS}/late", *steps, f"rmdir {CGROUPS}/late"])
    others = ["-e", f"{EPOLL}/name=all/,{EPOLL}/name=db/"]
    options = [*EVERY_KIND, *others, "-G", f"web,/web,{CGROUPS}/web,,db", "--all-cgroups", "-g"]
    perflet("record", *options, "sh", "-c", script)

    samples = samples_by(perflet, "-F", "+cgroup")
    assert Counter(sample["event"] for sample in samples) == every_kind(8) | {"all": 39, "db": 7}
    assert all("main" in sample["names"] for sample in samples)
    lines = new_perf("script", "-i", "perf.data", "-G", "-F", "event,cgroup").stdout.splitlines()
    seen = Counter(line.split()[1] for line in lines if line.split()[0] == "all:")
    assert seen == {os.path.normpath(f"/{name}"): count for name, count in calls.items()}


@pytest.mark.usefixtures("cgroups")
def test_the_default_event_in_a_cgroup(perflet, refusal, program):
    script = f"{program('phases')}; " + inside("db", f"{program('spin')} 100")
    perflet("record", "-G", "db", "sh", "-c", script)
    names = set(perflet("script", "-F", "comm").stdout.split())
    assert "spin" in names and "phases" not in names

    assert "cannot open the cgroup `absent`" in refusal("-G", "absent")
    assert "cannot follow -G" in refusal("-G", "db", "-e", scriptlet("wakeups"), status=2)


def test_a_user(perflet, refusal, tool, epoll_calls):
    assert f"user {UID} has no process" in refusal("-u", UID)

    # The user may have no way to the build directory.
    with open(epoll_calls) as file:
        ids = ["setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups"]
        options = {"stdin": subprocess.PIPE, "pass_fds": [file.fileno()]}
        calls = tool(f"/proc/self/fd/{file.fileno()}")
        processes = [it.start(5, "attend", **options) for it in [calls.under(*ids)] * 2 + [calls]]
    for process in processes:
        process.wait_for("ready")

    recorder = perflet.start("record", "-u", UID, *EVERY_KIND)
    recorder.wait_for("recording")
    for process in reversed(processes):
        process.finish(input="\n")
    recorder.finish()
    assert Counter(sample["event"] for sample in samples_by(perflet)) == every_kind(30)
