"""Recording as an ordinary user, under sudo, and for another user."""

import os
import pwd
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from recordings import EPOLL, EVERY_OTHER, samples_in

pytestmark = pytest.mark.root

NOBODY = pwd.getpwnam("nobody")
SUDO = {"SUDO_UID": str(NOBODY.pw_uid), "SUDO_GID": str(NOBODY.pw_gid), "SUDO_USER": "nobody"}
PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")


@pytest.fixture
def home(tmp_path):
    """Makes the working directory nobody's."""
    os.chown(tmp_path, NOBODY.pw_uid, NOBODY.pw_gid)
    return tmp_path


@pytest.fixture
def as_nobody(perflet, home):
    """A copy of perflet, wherever the checkout is, run by nobody."""
    ids = [f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"]
    return replace(perflet, path=shutil.copy(perflet.path, home)).under("setpriv", *ids)


@pytest.mark.guest
def test_sampling_ones_own_command(record, as_nobody, program):
    command = ["record", shutil.copy(program("spin"), "./spin"), 100]
    if int(PARANOIA.read_text()) > 2:
        assert "sysctl kernel.perf_event_paranoid=2" in as_nobody(*command, status=1).stderr
    else:
        assert record.read(as_nobody(*command)).count_by("comm")["spin"] > 50


def test_stacks_of_ones_own_command(as_nobody, program, own_cache):
    as_nobody("record", "-g", shutil.copy(program("spin"), "./spin"), 100)
    assert as_nobody("script").stdout.count(" _start+0x") > 20


def test_names_after_sudo_are_roots(perflet, as_nobody, program, own_cache):
    os.mkdir("private", 0o700)
    spin = shutil.copy(program("spin"), "private")
    perflet("record", "-g", "-e", "page-faults", "-c", 1, spin, 1, env=SUDO)
    assert {path.lstat().st_uid for path in Path("cache").rglob("*")} == {NOBODY.pw_uid}

    text = as_nobody("script").stdout
    assert " main+0x" in text and " load_elf_binary+0x" in text
    assert text == perflet("script", "-f").stdout


def test_rings_shrink_to_the_locked_memory_limit(as_nobody):
    limited = as_nobody.under("prlimit", "--memlock=0")
    assert "ring buffer of 128 pages" in limited("record", "-v", "true").stderr
    assert "perf_event_mlock_kb" in limited("record", "-m", "64M", "true", status=1).stderr


@pytest.mark.parametrize(
    "arguments, remedy",
    [
        (["-e", "filter.c"], "CAP_BPF and CAP_PERFMON"),
        (["-e", EPOLL], "CAP_"),
        (["-e", "cpu-clock:k"], "kernel.perf_event_paranoid"),
        (["--run-as", "root"], "needs root"),
    ],
)
def test_missing_privilege_is_named(as_nobody, arguments, remedy):
    shutil.copy(EVERY_OTHER, "filter.c")
    assert remedy in as_nobody("record", *arguments, "touch", "started", status=1).stderr
    assert not Path("started").exists() and not Path("perf.data").exists()


def test_another_users_process_is_refused(as_nobody):
    assert "CAP_PERFMON" in as_nobody("record", "-p", os.getpid(), "true", status=1).stderr


def test_under_sudo_the_files_are_the_users(perflet, as_nobody, epoll_calls):
    perflet("compile", EVERY_OTHER, "-o", "filter.o", env=SUDO)
    for _ in range(2):
        perflet("record", "-e", "filter.o", epoll_calls, 111, env=SUDO)

    for name in ["filter.o", "perf.data", "perf.data.old"]:
        assert (os.stat(name).st_uid, os.stat(name).st_gid) == (NOBODY.pw_uid, NOBODY.pw_gid)
    assert len(samples_in(as_nobody("script").stdout)) == 56
    assert len(samples_in(perflet("script", env=SUDO).stdout)) == 56
    perflet("script", status=1)


def test_sudo_writes_only_where_the_user_could(perflet):
    Path("precious").write_text("root's")
    stderr = perflet("record", "-o", "precious", "touch", "started", env=SUDO, status=1).stderr
    assert "Permission denied" in stderr
    assert os.listdir() == ["precious"] and Path("precious").read_text() == "root's"


def test_root_keeps_no_cache_in_the_users_folder(perflet, home):
    shutil.copy(EVERY_OTHER, "filter.c")
    places = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    perflet("compile", "filter.c", env=SUDO | places)
    assert sorted(os.listdir()) == ["filter.c", "filter.o"]


def test_run_as(record, perflet, home, epoll_calls):
    script = f"id -u; id -G; echo $USER; {shutil.copy(epoll_calls, './calls')} 111"
    finished = perflet("record", "--run-as", "nobody", "-e", EVERY_OTHER, "sh", "-c", script)
    assert finished.stdout.split() == [str(NOBODY.pw_uid), str(NOBODY.pw_gid), "nobody"]
    assert len(record.read(finished)) == 56


def test_listing_without_privilege(as_nobody):
    events = as_nobody("list", status=1 if int(PARANOIA.read_text()) > 2 else 0)
    assert "tracepoints are left out" in events.stderr and "sudo" in events.stderr
    assert events.returncode == 1 or "cpu-clock" in events.stdout
    assert "loff_t" in as_nobody("list", "--kernel", "null_lseek").stdout
    assert "malloc" in as_nobody("list", "-x", "libc", "malloc").stdout


def test_self_test_without_privilege_skips_with_reasons(as_nobody):
    lines = as_nobody("test").stdout.splitlines()
    assert lines[0].startswith("skipped") and "CAP_BPF" in lines[0] and "sudo" in lines[0]
    assert not any(line.startswith("failed") for line in lines)


@pytest.mark.guest_only
def test_a_modules_names_after_sudo(perflet, tool, as_nobody, own_cache):
    tool("modprobe")("loop")
    Path("disk").write_bytes(bytes(1 << 20))
    perflet("record", "-g", "-e", "kmem:kmalloc", "losetup", "--find", "disk", env=SUDO)
    text = as_nobody("script").stdout
    assert " lo_ioctl+0x" in text and text == perflet("script", "-f").stdout
