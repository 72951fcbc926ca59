"""Scriptlets, lists of names and paths, in the forms that people really have them in."""

import os
import shutil
from pathlib import Path

import pytest

from made_recordings import small_recording
from naming import Names, Staged
from recordings import scriptlet

SOURCE = """\
#include <perflet.h>
#include <stdio.h>

// Zählt die Aufrufe.
#define ADD(to, amount) \\
  __sync_fetch_and_add(&to, amount)

u64 calls;

SEC("syscalls:sys_enter_\\
epoll_pwait")
int count(void* call) {
  ADD(calls, 1);
  return calls % 2;
}

SEC("perfhook:record_end")
void end(void* ctx) {
  printf("%.1f calls\\n", (double)calls);
}
"""

FORMS = {
    "CRLF": SOURCE.replace("\n", "\r\n").encode(),
    "byte-order mark": SOURCE.encode("utf-8-sig"),
    "no final newline": SOURCE.rstrip().encode(),
    "Latin-1": SOURCE.encode("latin-1"),
}

NAMES = ["a b,c", "naïve 名", os.fsdecode(b"caf\xe9 \xff"), "q'u\"ote"]


def check_recording(record, source, epoll_calls, **options):
    finished = record.perflet("record", "-o", "perf.data", "-e", source, epoll_calls, 11, **options)
    assert finished.stdout == "11.0 calls\n" and len(record.read(finished)) == 6
    assert "warning" not in finished.stderr


@pytest.mark.root
@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_scriptlet(record, epoll_calls, form):
    Path("count.c").write_bytes(FORMS[form])
    check_recording(record, "count.c", epoll_calls)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_refused_by_name(perflet, encoding):
    Path("count.c").write_text(SOURCE, encoding)
    assert "saved as UTF-16" in perflet("compile", "count.c", status=1).stderr


@pytest.mark.root
@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_names_of_scriptlets_and_of_all_folders(record, epoll_calls, monkeypatch, name):
    os.mkdir(name)
    monkeypatch.chdir(name)
    for variable in ["XDG_CACHE_HOME", "PERF_BUILDID_DIR"]:
        monkeypatch.delenv(variable)
    for variable in ["HOME", "TMPDIR"]:
        monkeypatch.setenv(variable, os.getcwd())

    source = Path(f"{name}.c").absolute()
    source.write_text(SOURCE)
    check_recording(record, source, epoll_calls)
    assert (
        "cached object" in record.perflet("record", "-v", "--dry-run", "-e", source, "true").stderr
    )


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_names_of_programs_and_of_recordings(perflet, program, own_cache, name):
    app = Path(shutil.copy(program("spin"), f"{name} app")).absolute()
    perflet("record", "-g", "-e", "cpu-clock:u", "-o", name, app, 30)
    app.unlink()
    perflet("inject", "-i", name, "-o", f"{name}.copy")
    assert "spin" in Names.read(perflet, "-i", f"{name}.copy").symbols
    assert ";spin " in perflet("export", "--format", "folded", "-i", name, "-o", "-").stdout


@pytest.fixture
def german(tool):
    """The environment of a locale with a decimal comma, whose messages are not English."""
    tool("localedef")("-i", "de_DE", "-f", "ISO-8859-1", "./de_DE")
    environment = {"LOCPATH": os.getcwd(), "LANG": "de_DE", "LC_ALL": "de_DE", "LANGUAGE": "de"}
    assert tool("/usr/bin/printf")("%.1f", 2, env=environment).stdout == "2,0"
    return environment


@pytest.mark.root
def test_another_locale(record, perflet, epoll_calls, german):
    options = small_recording().write("in.data")
    for command in [["script"], ["report", "--percent-limit", "0.5"], ["flamegraph", "-o", "-"]]:
        assert perflet(*command, *options, env=german).stdout == perflet(*command, *options).stdout

    Path("count.c").write_text(SOURCE)
    check_recording(record, "count.c", epoll_calls, env=german)

    # This one takes a second attempt, for a reason that is read from clang's message.
    perflet("compile", shutil.copy(scriptlet("ubpf_functions"), "filter.c"), env=german)


def save_on_windows(path):
    Path(path).write_bytes(b"\xef\xbb\xbf" + Path(path).read_bytes().replace(b"\n", b"\r\n"))


def test_perf_map_from_windows(perflet):
    options = small_recording().write()
    expected = Names.read(perflet, *options)
    save_on_windows(*Path("symfs/tmp").iterdir())
    assert Names.read(perflet, *options) == expected


def test_kallsyms_from_windows(perflet):
    text, module = 0xFFFFFFFF81000000, 0xFFFFFFFFC0200000
    Path("kallsyms").write_text(
        f"{text:x} T _text\n{text + 0x100:x} T schedule\n{module:x} t mount\t[some_fs]\n"
    )
    save_on_windows("kallsyms")
    staged = Staged(host="elsewhere").map_kernel(text).map_in_kernel("[some_fs]", module, 0x1000)
    staged.sample(text + 1).sample(text + 0x101).sample(module + 1).write()
    assert Names.read(perflet, "--kallsyms", "kallsyms").symbols == ["_text", "schedule", "mount"]
