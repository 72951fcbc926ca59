"""The kernel's names: from the recorded kernel only, wherever KASLR has put it."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from builds import GCC
from naming import Binary, Names, Staged, build_id_of, output_of, places_by

TEXT = 0xFFFFFFFF81000000
MOVED = TEXT + 0x1E00000
MODULE = 0xFFFFFFFFC0200000
OTHER_KERNEL = "ab" * 20
IMAGE = "[kernel.kallsyms]"
KALLSYMS = f"{TEXT:x} T _text\n{TEXT + 0x100:x} T schedule\n{MODULE:x} t mount\t[some_fs]\n"
KERNEL_CODE = f"{GCC} -fno-pic -mcmodel=kernel"
VMLINUX = f"{KERNEL_CODE} -nostdlib -static -Wl,-Ttext={TEXT:#x},--defsym=_text=ADDR(.text)"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PERF_BUILDID_DIR")


def running_symbols():
    rows = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    return {row[2]: int(row[0], 16) for row in rows}


def running_id():
    notes = Path("/sys/kernel/notes").read_bytes()
    return re.search(rb"\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes, re.S)[1].hex()


def record_other_kernel():
    staged = Staged(host="elsewhere").map_kernel(MOVED).identify(IMAGE, OTHER_KERNEL)
    return staged.sample(MOVED + 0x123)


@pytest.mark.root
def test_the_running_kernel_as_perf(perflet, new_perf):
    symbols = running_symbols()
    staged = Staged().map_kernel(symbols["_text"])
    for address in range(symbols["_text"], symbols["_etext"], 4099):
        staged.sample(address)
    staged.write()
    assert Names.read(perflet).places == places_by(new_perf)


@pytest.mark.root
def test_the_same_build_on_another_boot(perflet, new_perf):
    symbols = running_symbols()
    text = symbols["_text"] + 0x200000
    staged = (
        Staged(host="elsewhere").map_kernel(text).sample(symbols["schedule"] + 0x200001).write()
    )
    names = Names.read(perflet)
    assert names.symbols == [None] and "not known to be of the running kernel" in names.stderr
    assert places_by(new_perf) == [("schedule", 1)]

    staged.identify(IMAGE, running_id()).write()
    assert Names.read(perflet).places == [("schedule", 1)]


@pytest.mark.root
def test_hidden_addresses_are_explained(perflet):
    symbols = running_symbols()
    Staged().map_kernel(symbols["_text"]).sample(symbols["schedule"]).write()
    hidden = re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS)
    Path("hidden").write_text(hidden)
    names = Names.read(perflet.with_mount("mount --bind hidden /proc/kallsyms"))
    assert names.symbols == [None] and "kernel.kptr_restrict" in names.stderr
    assert "no addresses" in perflet("script", "--kallsyms", "hidden", status=1).stderr


def test_another_kernel_and_copies_of_its_list(perflet):
    record_other_kernel().write()
    names = Names.read(perflet)
    assert names.symbols == [None] and "is of another kernel" in names.stderr

    Path("list").write_text(KALLSYMS)
    assert Names.read(perflet, "--kallsyms", "list").places == [("schedule", 0x23)]

    entry = Path(f".debug/.build-id/{OTHER_KERNEL[:2]}/{OTHER_KERNEL[2:]}")
    entry.mkdir(parents=True)
    shutil.copy("list", entry / "kallsyms")
    assert Names.read(perflet).places == [("schedule", 0x23)]


def test_a_module_in_a_list_only_if_it_was_there(perflet):
    Path("list").write_text(KALLSYMS)
    for start, expected in ((MODULE, "mount"), (MODULE + 0x1000, None)):
        staged = Staged(host="elsewhere").map_in_kernel(
            "/lib/modules/x/some-fs.ko.xz", start, 0x1000
        )
        staged.sample(start + 1).write()
        assert Names.read(perflet, "--kallsyms", "list").symbols == [expected]


def test_vmlinux(perflet, target):
    image = Binary(target(f"{VMLINUX} -Wl,--unresolved-symbols=ignore-all", "inlined.c"))
    staged = Staged(host="elsewhere").map_kernel(MOVED).identify(IMAGE, build_id_of(image.path))
    for address in image.symbols()["first_caller"]:
        staged.sample(address - TEXT + MOVED)
    staged.write()

    names = Names.read(perflet, "--vmlinux", image.path, "--inline", "-F", "+srcline")
    assert {stack[-1]["symbol"] for stack in names.stacks} == {"first_caller"}
    assert {"scale", "only_inlined"} <= set(names.symbols)
    assert all(stack[-1]["file"].endswith("inlined.c") for stack in names.stacks)

    record_other_kernel().write()
    assert (
        "not the kernel that was recorded"
        in perflet("script", "--vmlinux", image.path, status=1).stderr
    )


@pytest.mark.parametrize("packer, suffix", [("true", ""), ("xz", ".xz"), ("gzip", ".gz")])
def test_a_module_file(perflet, target, packer, suffix):
    """`main` is in a second section of code, which the kernel puts after the first."""
    built = target(f"{KERNEL_CODE} -r -Wl,--build-id", "inlined.c")
    shutil.copy(built, "fs.ko")
    output_of(packer, "fs.ko")
    path = Path(f"fs.ko{suffix}").absolute()
    size = int(re.search(r"\.text +(\d+)", output_of("size", "-A", built))[1])

    staged = Staged(host="elsewhere").map_in_kernel(str(path), MODULE, 0x4000)
    for offset in range(size + 32):
        staged.sample(MODULE + offset)
    staged.write()
    assert set(Names.read(perflet).symbols) == {None}

    staged.identify(path, build_id_of(built)).write()
    names = Names.read(perflet, "--inline", "-F", "+srcline")
    assert {"scale", "only_inlined", "first_caller"} <= set(names.symbols)
    assert names.stacks[-1][-1]["symbol"] == "main"
    assert names.stacks[-1][-1]["file"].endswith(("inlined.c", "target.h"))


def symbols_in(names, module):
    frames = [frame for stack in names.stacks for frame in stack]
    return Counter(frame.get("symbol") for frame in frames if module in frame.get("dso", ""))


@pytest.mark.guest_only
def test_a_loaded_module(perflet):
    """The guest's root is an overlay."""
    command = ["sh", "-c", "for i in $(seq 3000); do : </etc/passwd; done"]
    perflet("record", "-e", "cpu-clock", "--call-graph", "fp", "--", *command)
    symbols = symbols_in(Names.read(perflet), "overlay")
    assert symbols["ovl_open"] > 0 and None not in symbols


@pytest.mark.guest_only
def test_a_module_that_has_moved(perflet):
    start = int(re.search(r"^overlay .* (0x\w+)", Path("/proc/modules").read_text(), re.M)[1], 16)
    symbols = running_symbols()
    offsets = [
        address - start for name, address in symbols.items() if name in ("ovl_open", "ovl_lookup")
    ]
    build_id = Path("/sys/module/overlay/notes/.note.gnu.build-id").read_bytes()[16:].hex()
    staged = Staged(host="elsewhere").map_in_kernel("[overlay]", MODULE, 1 << 20)
    for offset in offsets:
        staged.sample(MODULE + offset + 1)
    staged.identify("[overlay]", build_id).write()
    expected = Names.read(perflet).places
    assert sorted(expected) == [("ovl_lookup", 1), ("ovl_open", 1)]

    # Its file gives the same, where it is not loaded.
    folder = os.environ["MODPROBE_OPTIONS"].partition("=")[2]
    (file,) = Path(folder).glob("lib/modules/*/kernel/fs/overlayfs/overlay.ko*")
    copy = Path(shutil.copy(file, "absent.ko")).absolute()
    staged = (
        Staged(host="elsewhere").map_in_kernel(str(copy), MODULE, 1 << 20).identify(copy, build_id)
    )
    for offset in offsets:
        staged.sample(MODULE + offset + 1)
    staged.write()
    assert Names.read(perflet).places == expected


@pytest.mark.guest_only
def test_kcore_dir(perflet, new_perf):
    command = ["sh", "-c", "for i in $(seq 3000); do : </etc/passwd; done"]
    new_perf("record", "--kcore", "-N", "-e", "cpu-clock", "-g", "-o", "whole", *command)
    kallsyms = Path("whole/kcore_dir/kallsyms")
    kallsyms.chmod(0o600)
    kallsyms.write_text(
        re.sub(r" (ovl_open|do_syscall_64)\b", r" \1_as_kept", kallsyms.read_text())
    )
    symbols = symbols_in(Names.read(perflet, "-i", "whole"), "")
    assert symbols["ovl_open_as_kept"] > 0 and symbols["do_syscall_64_as_kept"] > 0


@pytest.mark.guest_only
def test_a_bpf_program(perflet, new_perf):
    program = "tracepoint:syscalls:sys_enter_read { $i = 0; while ($i < 3000) { @n = $i; $i++ } }"
    command = ["bpftrace", "-e", program, "-c", "/bin/dd if=/dev/zero of=/dev/null count=300"]
    new_perf.with_tracefs("record", "-e", "cpu-clock", "-g", "-o", "perf.data", "--", *command)
    symbols = symbols_in(Names.read(perflet), "bpf_prog_")
    assert any(re.fullmatch(r"bpf_prog_\w{16}_sys_enter_read", name) for name in symbols)
