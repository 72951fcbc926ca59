"""Finding the very file that was recorded, wherever it is, and never another build of it."""

import os
import shutil
import time
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from builds import GCC
from harness import TIMEOUT
from naming import BASE, NO_PROCESS, Binary, Names, Staged, build_id_of, output_of, places_by

FUNCTION = "first_caller"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)


@pytest.fixture
def built(target):
    return Binary(target(GCC, "inlined.c"))


@pytest.fixture
def other_build(target):
    return target("gcc -g -O0", "inlined.c")


def record_copy(built, has_id=True, **process):
    """A recording of ./app."""
    path = Path(shutil.copy(built.path, "app")).absolute()
    staged = Staged(**process).map_code(built, path, inode=path.stat().st_ino)
    if has_id:
        staged.identify(path, build_id_of(path))
    return staged.sample_each(built, [built.symbols()[FUNCTION].start]).write()


def put(source, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


def by_id(binary):
    digits = build_id_of(binary.path)
    return f".build-id/{digits[:2]}/{digits[2:]}"


def assert_lacks(perflet, cause, *options, **settings):
    names = Names.read(perflet, *options, **settings)
    assert set(names.symbols) == {None}
    assert cause in names.stderr


def assert_named(perflet, *options, **settings):
    assert Names.read(perflet, *options, **settings).places == [(FUNCTION, 0)]


def test_another_build_is_not_used(perflet, built, other_build):
    record_copy(built)
    shutil.copy(other_build, "app")
    assert_lacks(perflet, "is another build now")

    put(other_build, f".debug/{by_id(built)}/elf")
    put(other_build, f"root/{Path.cwd()}/app")
    assert_lacks(perflet, build_id_of(built.path), "--symfs", "root")


def test_without_a_build_id(perflet, new_perf, built, other_build):
    record_copy(built, has_id=False)
    assert_named(perflet)

    time.sleep(0.02)
    shutil.copy(other_build, "app")
    assert_lacks(perflet, "has changed since")
    assert places_by(new_perf) != [(None, None)]
    os.rename(shutil.copy(built.path, "new"), "app")
    assert_lacks(perflet, "is another file now")

    put(built.path, f"root/{Path.cwd()}/app")
    assert_named(perflet, "--symfs", "root")


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda path: None, "is not here"),
        (os.mkfifo, "is not a regular file"),
        (lambda path: os.symlink("/dev/zero", path), "is not a regular file"),
        (lambda path: Path(path).write_text("#!/bin/sh"), "is not an ELF file"),
    ],
)
@pytest.mark.parametrize("has_id", [True, False])
def test_what_is_there_instead(perflet, built, make, cause, has_id):
    record_copy(built, has_id)
    os.unlink("app")
    make("app")
    assert_lacks(perflet, cause)


@pytest.mark.parametrize(
    "place", [".debug/{id}/elf", "chosen/{id}/elf", "root/{cwd}/app", "root/app"]
)
def test_copies(perflet, built, place):
    record_copy(built)
    os.unlink("app")
    put(built.path, place.format(id=by_id(built), cwd=Path.cwd()))
    options = ["--symfs", "root"] if place.startswith("root") else []
    assert_named(perflet, *options, env={"PERF_BUILDID_DIR": "chosen"} if "chosen" in place else {})


@pytest.mark.parametrize("place", [".debug/{id}/debug", "root/usr/lib/debug/{id}.debug"])
def test_debug_files_by_build_id(perflet, built, place):
    record_copy(built)
    output_of("objcopy", "--only-keep-debug", "app", "app.debug")
    put("app.debug", place.format(id=by_id(built)))
    options = ["--symfs", "root"] if place.startswith("root") else []
    output_of("strip", "app")
    assert_named(perflet, *options)
    os.unlink("app")
    assert_named(perflet, *options)


def test_deleted_but_still_running(perflet, tool, program):
    spin = Binary(shutil.copy(program("spin"), "spin"))
    process = tool(spin.path).start(TIMEOUT * 1000)
    for has_id in (True, False):
        staged = Staged(process.pid).map_code(spin, inode=spin.path.stat().st_ino)
        if has_id:
            staged.identify(spin.path, build_id_of(spin.path))
        staged.sample_each(spin, [spin.symbols()["main"].start]).write(f"{has_id}.data")

    spin.path.unlink()
    for has_id in (True, False):
        assert Names.read(perflet, "-i", f"{has_id}.data").symbols == ["main"]


@pytest.mark.root
def test_in_a_container(perflet, tool, built, other_build):
    Path("inside").mkdir()
    shutil.copy(other_build, "inside/app")
    script = (
        f"mount -t tmpfs none inside && cp {built.path} inside/app && echo ready >&2 && sleep 60"
    )
    process = tool("unshare").start("--mount", "sh", "-c", script)
    process.wait_for("ready")

    path = Path("inside/app").absolute()
    staged = Staged(process.pid).map_code(built, path).identify(path, build_id_of(built.path))
    staged.sample_each(built, [built.symbols()[FUNCTION].start]).write()
    assert_named(perflet)


@pytest.mark.root
def test_replaced_during_the_recording(perflet, new_perf, target):
    """The header has the id of the second build only, and perf names both by it."""
    for name in ("first", "second"):
        shutil.copy(target(f"{GCC} -Dturn={name}", "turns.c"), name)
    script = "mv first app; ./app; mv app old; cp second app; ./app"
    new_perf("record", "-e", "cpu-clock:u", "-g", "-o", "perf.data", "sh", "-c", script)

    names = Names.read(perflet, "--comms", "app")
    assert "was replaced during the recording" in names.stderr
    symbols = [
        stack[0].get("symbol") for stack in names.stacks if stack[0].get("dso", "").endswith("/app")
    ]
    assert symbols[0] is None and symbols[-1] == "second"
    assert places_by(new_perf, "--comms", "app").count((None, None)) < symbols.count(None)


def test_the_vdso(perflet):
    line = next(line for line in open("/proc/self/maps") if "[vdso]" in line)
    start, end = (int(part, 16) for part in line.split()[0].split("-"))
    with open("/proc/self/mem", "rb") as memory:
        memory.seek(start)
        Path("vdso").write_bytes(memory.read(end - start))
    listing = output_of("nm", "-D", "vdso").splitlines()
    (offset,) = [int(row.split()[0], 16) for row in listing if " __vdso_getcpu" in row]

    def record(build_id=None, start=BASE, **process):
        staged = Staged(**process).map("[vdso]", start, 1 << 16).sample(start + offset)
        (staged.identify("[vdso]", build_id) if build_id else staged).write()

    for settings in ({}, {"build_id": build_id_of("vdso"), "host": "elsewhere"}):
        record(**settings)
        assert Names.read(perflet).symbols == ["__vdso_getcpu"]
    for settings in ({"host": "elsewhere"}, {"build_id": "ab" * 20}):
        record(**settings)
        assert_lacks(perflet, "is of another kernel")
    record(start=0xF7000000)
    assert_lacks(perflet, "32-bit")


def test_another_kernels_vdso_from_the_cache(perflet, built):
    staged = Staged(host="elsewhere").map("[vdso]").identify("[vdso]", build_id_of(built.path))
    staged.sample_each(built, [built.symbols()[FUNCTION].start]).write()
    put(built.path, f".debug/{by_id(built)}/vdso")
    assert_named(perflet)


@pytest.mark.root
def test_the_sudo_users_cache(perflet, built):
    record_copy(built)
    os.unlink("app")
    put(built.path, f"user/.debug/{by_id(built)}/elf")
    Path("passwd").write_text(f"user:x:1234:1234::{Path.cwd()}/user:/bin/sh\n")
    assert_named(perflet.with_mount("mount --bind passwd /etc/passwd"), env={"SUDO_UID": "1234"})


@pytest.fixture
def debuginfod(tmp_path):
    """A server of the files under ./served, by debuginfod's protocol. It notes what it is asked."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path.rpartition("/")[2])

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served"))
    server.asked = []
    server.env = {
        "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
        "DEBUGINFOD_CACHE_PATH": str(tmp_path / "downloads"),
        "no_proxy": "127.0.0.1",
    }
    Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


def test_debuginfod(perflet, debuginfod, built):
    record_copy(built)
    assert_named(perflet, env=debuginfod.env)
    assert debuginfod.asked == []

    folder = f"served/buildid/{build_id_of('app')}"
    output_of("objcopy", "--only-keep-debug", "app", "app.debug")
    put("app.debug", f"{folder}/debuginfo")
    output_of("strip", "app")
    assert_lacks(perflet, "or set DEBUGINFOD_URLS")
    assert_named(perflet, env=debuginfod.env)
    assert debuginfod.asked == ["debuginfo"]

    os.rename("app", f"{folder}/executable")
    assert_named(perflet, env=debuginfod.env)
    assert debuginfod.asked == ["debuginfo", "executable"]


def test_debuginfod_that_sends_another_build(perflet, debuginfod, built, other_build):
    record_copy(built)
    for kind in ("executable", "debuginfo"):
        put(other_build, f"served/buildid/{build_id_of('app')}/{kind}")
    os.unlink("app")
    assert_lacks(perflet, "is not here", env=debuginfod.env)


@pytest.fixture
def perf_map():
    """The map of a process that is not there."""
    pid = NO_PROCESS + os.getpid()
    path = Path(f"/tmp/perf-{pid}.map")
    path.write_bytes(b"1000 100 old\r\nnonsense\n1040 10 JS:*new a.js:1\n1100 10 cut sho")
    Staged(pid).map("//anon", 0x1000, 0x1000).sample(0x1001).sample(0x1042).sample(0x1100).write()
    yield path
    path.unlink(missing_ok=True)


def test_perf_map(perflet, new_perf, perf_map):
    assert places_by(new_perf)[2] == ("cut sh", 0)
    assert Names.read(perflet).places == [("old", 1), ("JS:*new a.js:1", 2), (None, None)]
    perf_map.unlink()
    assert_lacks(perflet, "--perf-basic-prof")


def test_perf_map_of_a_later_process(perflet, perf_map):
    os.utime("perf.data", (0, time.time() - 3600))
    assert_lacks(perflet, "a later process")
    put(perf_map, f"root/{perf_map}")
    assert Names.read(perflet, "--symfs", "root").symbols[0] == "old"


def test_perf_map_of_an_earlier_process(perflet, tool):
    process = tool("sleep").start(TIMEOUT)
    path = Path(f"/tmp/perf-{process.pid}.map")
    try:
        path.write_text("1000 100 code\n")
        time.sleep(0.02)
        Staged(process.pid).map("//anon", 0x1000, 0x1000).sample(0x1001).write()
        assert Names.read(perflet).symbols == ["code"]
        os.utime(path, (0, time.time() - 60))
        assert_lacks(perflet, "an earlier process")
    finally:
        path.unlink()


@pytest.mark.root
def test_perf_map_in_a_container(perflet, tool):
    script = (
        "mount -t tmpfs none /tmp; echo 1000 100 code >/tmp/perf-1.map; echo ready >&2; sleep 60"
    )
    outer = tool("unshare").start("--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script)
    outer.wait_for("ready")
    pid = int(output_of("pgrep", "-P", outer.pid))
    Staged(pid).map("//anon", 0x1000, 0x1000).sample(0x1001).write()
    assert Names.read(perflet).symbols == ["code"]


@pytest.mark.root
def test_perf_map_of_another_user(perflet, perf_map):
    os.chown(perf_map, 1234, 1234)
    copy = shutil.copy(perflet.path, "perflet")
    as_user = replace(perflet, path=Path(copy).absolute()).under("setpriv", "--reuid=4321")
    assert_lacks(as_user, "belongs to another user")
    assert Names.read(as_user, "--force").symbols[0] == "old"
