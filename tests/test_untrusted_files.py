"""Root among other people's files: what recordings name, and what is planted in shared folders."""

import ctypes
import os
import select
import shutil
import stat
from pathlib import Path

import pytest

from builds import GCC, TARGETS
from made_recordings import MadeRecording, small_recording
from naming import NO_PROCESS, Binary, Names, Staged, build_id_of, output_of, stage
from recordings import EVERY_OTHER, scriptlet

pytestmark = pytest.mark.root

OTHER = 1234
SUDO_USER = 4321
SUDO = {"SUDO_UID": str(SUDO_USER), "SUDO_GID": str(SUDO_USER)}
PLANTED = f"user {OTHER} may have planted"
WITH_SOURCE = ["-F", "+srcline"]
QUICK = ["-N", "-e", "cpu-clock:u"]


@pytest.fixture
def device():
    """The path of a terminal. The test fails if it is opened, since closing it then hangs up."""
    libc = ctypes.CDLL(None)
    libc.ptsname.restype = ctypes.c_char_p
    with open(libc.posix_openpt(os.O_RDWR | os.O_NOCTTY), "rb") as near_end:
        libc.unlockpt(near_end.fileno())
        yield libc.ptsname(near_end.fileno()).decode()
        assert not select.select([near_end], [], [], 0)[0], "the device was opened"


@pytest.fixture(params=["FIFO", "device", "folder", "endless"])
def put_trap(request, device):
    """Puts something at a path that is no regular file."""
    makers = {
        "FIFO": os.mkfifo,
        "device": lambda path: os.symlink(device, path),
        "folder": os.mkdir,
        "endless": lambda path: os.symlink("/proc/self/pagemap", path),
    }

    def put(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).unlink(missing_ok=True)
        makers[request.param](path)

    return put


@pytest.fixture
def shared():
    """A folder like /tmp, beside `private`, which has only the file `precious` throughout."""
    os.mkdir("shared")
    os.chmod("shared", 0o1777)
    os.mkdir("private")
    Path("private/precious").write_text("root's")
    yield Path("shared").absolute()
    assert os.listdir("private") == ["precious"]
    assert Path("private/precious").read_text() == "root's"


def give_away(path):
    os.lchown(path, OTHER, OTHER)
    return path


def plant(link, target):
    os.symlink(Path(target).absolute(), link)
    return give_away(link)


def symbol_in_main(perflet, path):
    """The name that a sample in `main` gets, when all debug information is asked for."""
    binary = Binary(path)
    stage(binary, binary.symbols()["main"][:1])
    return Names.read(perflet, *WITH_SOURCE).symbols[0]


# What a recording or a binary names.


def test_trap_as_a_binary(perflet, put_trap):
    put_trap("app")
    path = Path("app").absolute()
    Staged().map(path, 0x1000, 0x1000).identify(path, "ab" * 20).sample(0x1001).write()
    assert "is not a regular file" in Names.read(perflet).stderr

    Staged().map(path, 0x1000, 0x1000).sample(0x1001).write()
    for options in [["-b"], ["--buildid-all"], ["--jit"]]:
        perflet("inject", *options, "-i", "perf.data", "-o", "out.data")


def test_trap_as_a_debug_link(perflet, target, put_trap):
    built = target(GCC, "lines.c")
    output_of("objcopy", "--only-keep-debug", built, "app.debug")
    output_of("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", built, "app")
    put_trap("app.debug")
    assert symbol_in_main(perflet, "app") == "main"
    assert "main" in perflet("list", "-x", "./app", "main").stdout


def test_trap_as_a_split_unit(perflet, put_trap):
    output_of(*GCC.split(), "-gsplit-dwarf", "-o", "app", TARGETS / "lines.c")
    (unit,) = Path().glob("*.dwo")
    put_trap(unit)
    assert "left out" in perflet("list", "-x", "./app", "main").stderr

    put_trap("app.dwp")
    assert symbol_in_main(perflet, "app") == "main"


def test_trap_as_what_dwz_has_moved(perflet, target, put_trap):
    for name in ("app", "twin"):
        shutil.copy(target(GCC, "lines.c"), name)
    output_of("dwz", "-m", "common", "app", "twin")
    assert perflet("list", "-x", "./app", "main").stderr == ""

    put_trap("common")
    assert "left out" in perflet("list", "-x", "./app", "main").stderr
    assert symbol_in_main(perflet, "app") == "main"


def test_source_is_never_opened(perflet, put_trap):
    for name in ("lines.c", "target.h"):
        shutil.copy(TARGETS / name, name)
    output_of(*GCC.split(), "-o", "app", "lines.c")
    put_trap("lines.c")
    assert symbol_in_main(perflet, "app") == "main"
    assert "main" in perflet("list", "-x", "./app", "main").stdout


def test_trap_as_generated_codes_names(perflet, put_trap):
    dump = Path(f"jit-{NO_PROCESS}.dump").absolute()
    put_trap(dump)
    put_trap(f"root/tmp/perf-{NO_PROCESS}.map")
    Staged().map(dump, 0x9000, 0x1000).map("//anon", 0x1000, 0x1000).sample(0x1001).write()
    assert Names.read(perflet, "--symfs", "root").symbols == [None]
    assert "cannot be read" in perflet("inject", "--jit", "-i", "perf.data", "-o", "out").stderr


def test_trap_in_a_folder_recording(perflet, put_trap):
    text = 0xFFFFFFFF81000000
    for name in ("kallsyms", "modules"):
        put_trap(f"folder/kcore_dir/{name}")
    Staged(host="elsewhere").map_kernel(text).sample(text + 1).write("folder/data")
    assert len(Names.read(perflet, "-i", "folder").stacks) == 1

    put_trap("folder/data")
    assert "cannot open folder/data" in perflet("script", "-i", "folder", status=1).stderr


def test_trap_as_the_recording(perflet, device):
    os.symlink(device, "perf.data")
    assert "is a device" in perflet("script", status=1).stderr

    os.mkfifo("fifo")
    assert "neither you nor root" in perflet("script", "-i", give_away("fifo"), status=1).stderr


# Writing only to the output and the cache.


def test_links_in_a_folder_recording_are_copied_as_links(perflet, shared):
    os.makedirs("folder/kcore_dir")
    Staged().map("//anon").sample(1).write("folder/data")
    plant("folder/kcore_dir/kallsyms", "private/precious")
    plant("folder/kcore_dir__1", "private")
    for _ in range(3):
        perflet("inject", "-i", "folder", "-o", "out")
    assert Path("out/kcore_dir/kallsyms").is_symlink() and Path("out/kcore_dir__1").is_symlink()


def test_a_dumps_path_does_not_choose_where_its_code_goes(perflet, target, shared):
    runtime = target(GCC, "tiny_jit.c")
    perflet("record", *QUICK, "-o", "../perf.data", runtime, "monotonic", 0, cwd=shared)
    dumps = os.listdir(shared)
    perflet("inject", "--jit", "-i", "perf.data", "-o", "out")

    # Nor does what is in the folder already.
    (code,) = Path("out.jit").iterdir()
    code.unlink()
    os.mkfifo(code)
    perflet("inject", "--jit", "-i", "perf.data", "-o", "out")
    assert code.is_file() and os.listdir(shared) == dumps


@pytest.mark.parametrize("level", [0, 1, 2])
def test_links_planted_in_a_shared_build_id_cache(perflet, program, shared, level):
    spin = shutil.copy(program("spin"), "./spin")
    digits = build_id_of(spin)
    link = shared.joinpath(*[".build-id", digits[:2], digits[2:]][: level + 1])
    link.parent.mkdir(parents=True, exist_ok=True)
    plant(link, "private")
    result = perflet("record", "-e", "cpu-clock:u", spin, 30, env={"PERF_BUILDID_DIR": str(shared)})
    assert PLANTED in result.stderr and "not kept in the build-id cache" in result.stderr


def test_trap_in_the_build_id_cache_is_replaced(perflet, program, own_cache, device):
    spin = shutil.copy(program("spin"), "./spin")
    digits = build_id_of(spin)
    entry = Path("cache/.build-id", digits[:2], digits[2:], "elf")
    entry.parent.mkdir(parents=True)
    for make in [os.mkfifo, lambda path: os.symlink(device, path)]:
        entry.unlink(missing_ok=True)
        make(entry)
        perflet("record", "-e", "cpu-clock:u", spin, 30)
        assert stat.S_ISREG(entry.lstat().st_mode)


# What is planted in a shared folder.


@pytest.fixture(params=["record", "inject", "export", "flamegraph", "compile"])
def write_to(request, perflet):
    """Has one of the commands write its result to a path."""
    small_recording().write("in.data")
    arguments = {
        "record": [*QUICK, "true"],
        "export": ["--format", "folded", "-i", "in.data"],
        "compile": [EVERY_OTHER],
    }.get(request.param, ["-i", "in.data"])
    return lambda path, **options: perflet(request.param, "-o", path, *arguments, **options)


def test_planted_outputs_are_refused(write_to, shared, device):
    os.mkfifo(shared / "fifo")
    os.mkdir(shared / "theirs")
    give_away(shared / "theirs")
    for path in [
        plant(shared / "to_file", "private/precious"),
        plant(shared / "to_nothing", "private/new"),
        plant(shared / "to_device", device),
        plant(shared / "to_folder", "private") / "precious",
        plant(shared / "theirs/to_folder", "private") / "precious",
        plant("not_shared", device),
        give_away(shared / "fifo"),
    ]:
        assert PLANTED in write_to(path, status=1).stderr


@pytest.mark.parametrize("owner, environment", [(0, {}), (SUDO_USER, SUDO)], ids=["root", "sudo"])
def test_ones_own_links_are_followed(perflet, shared, owner, environment):
    os.mkdir("results")
    os.symlink("../results", shared / "folder")
    os.symlink("folder/out", shared / "link")
    os.symlink("/dev/null", shared / "null")
    for path in ["results", *shared.iterdir()]:
        os.lchown(path, owner, owner)

    for output in ["null", "folder/out"]:
        perflet("record", *QUICK, "-o", shared / output, "true", env=environment)
    perflet("script", "-i", shared / "link", env=environment)
    assert os.listdir("results") == ["out"] and (shared / "null").is_char_device()


def test_another_users_links_in_a_folder_of_theirs_are_followed(perflet):
    for folder in ["results", "theirs"]:
        os.mkdir(folder)
    plant(Path(give_away("theirs"), "folder"), "results")
    perflet("record", *QUICK, "-o", "theirs/folder/out", "true")
    perflet("script", "-i", plant("theirs/link", "results/out"))


def test_links_at_and_in_the_old_recording_are_only_removed(perflet, shared):
    output, old = shared / "perf.data", shared / "perf.data.old"
    output.write_text("earlier")
    plant(old, "private")
    perflet("record", *QUICK, "-o", output, "true")
    assert old.read_text() == "earlier"

    old.unlink()
    old.mkdir()
    plant(Path(give_away(old), "kcore_dir"), "private")
    perflet("record", *QUICK, "-o", output, "true")
    assert old.is_file() and sorted(shared.iterdir()) == [output, old]


def test_planted_control_fifos_are_refused(refusal, shared):
    os.mkfifo("roots")
    os.mkfifo(shared / "fifo")
    for path in [plant(shared / "link", "roots"), give_away(shared / "fifo")]:
        assert PLANTED in refusal("--control", f"fifo:{path}")


def test_planted_folder_for_pins_is_refused(refusal, shared):
    link = plant(shared / "pins", "private")
    for folder in [link, link / "new"]:
        assert PLANTED in refusal("--pin", folder, "-e", EVERY_OTHER)


def test_planted_inputs_are_refused(perflet, shared):
    small_recording().write()
    for arguments in [
        ["script", "-i", plant(shared / "perf.data", "perf.data")],
        ["script", "--kallsyms", plant(shared / "kallsyms", "private/precious")],
        ["compile", plant(shared / "filter.c", EVERY_OTHER)],
    ]:
        assert PLANTED in perflet(*arguments, status=1).stderr


def test_planted_perf_map_is_not_followed(perflet):
    options = MadeRecording().add("secret", 1).write()
    (link,) = Path("symfs/tmp").iterdir()
    link.parent.chmod(0o1777)
    os.symlink(link.rename("map").absolute(), link)
    assert Names.read(perflet, *options).symbols == ["secret"]

    give_away(link)
    names = Names.read(perflet, *options)
    assert names.symbols == [None] and names.stderr.count(PLANTED) == 1


def test_planted_jitdump_is_not_followed(perflet, target, shared):
    runtime = target(GCC, "tiny_jit.c")
    perflet("record", *QUICK, "-o", "../perf.data", runtime, "monotonic", 0, cwd=shared)
    (link,) = shared.glob("jit-*.dump")
    os.symlink(link.rename("dump").absolute(), link)
    assert "first" in Names.read(perflet).symbols

    give_away(link)
    assert "first" not in Names.read(perflet).symbols


# The cache of compiled code.


@pytest.mark.parametrize("environment", [{}, SUDO], ids=["root", "sudo"])
@pytest.mark.parametrize("flaw", ["owner", "folder", "group", "link"])
def test_cache_that_another_user_could_change_is_not_used(perflet, shared, flaw, environment):
    cache = shared / "cache"
    if flaw == "link":
        plant(cache, "private")
    else:
        cache.mkdir()
        cache.chmod(0o775 if flaw == "group" else 0o755)
    if flaw == "owner":
        os.chown(cache, SUDO_USER, SUDO_USER)
    if flaw == "folder":
        (cache / "perflet").mkdir(0o700)
        give_away(cache / "perflet")

    before = list(cache.rglob("*"))
    places = {"XDG_CACHE_HOME": str(cache), "HOME": os.getcwd()}
    perflet("compile", EVERY_OTHER, "-o", shared / "filter.o", env=places | environment)
    assert list(cache.rglob("*")) == before and os.listdir(".cache/perflet/objects")


def test_header_planted_beside_the_source_is_refused(perflet, shared):
    source = shared / "filter.c"
    source.write_text(EVERY_OTHER.read_text().replace("<perflet.h>", '"perflet.h"'))
    perflet("compile", source)

    (shared / "perflet.h").write_text("#include <perflet.h>\n")
    give_away(shared / "perflet.h")
    assert PLANTED in perflet("compile", source, status=1).stderr


def test_perflets_own_headers_are_not_taken_from_the_working_folder(perflet):
    Path("perflet_ubpf.h").write_text("#error planted\n")
    assert perflet("compile", shutil.copy(scriptlet("ubpf_functions"), "filter.c")).stderr == ""


def test_native_hooks_do_not_pass_through_tmpdir(perflet, shared):
    os.utime(shared, (0, 0))
    source = shutil.copy(scriptlet("hooks_alone"), "hooks.c")
    perflet("compile", source, env={"TMPDIR": str(shared)})
    assert shared.stat().st_mtime == 0
