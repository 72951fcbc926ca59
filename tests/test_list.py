"""`perflet list` names events, functions and USDT markers, with their arguments and types."""

import re
from pathlib import Path

import pytest

from builds import GCC, line_of
from recordings import EPOLL


def missing(text, *phrases):
    return [word for word in phrases if not re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text)]


def items_in(result):
    """{name: {row's name: the rest of it}}, where an item's own remarks are the row ""."""
    items = {}
    for line in result.stdout.splitlines():
        name, _, rest = line.strip().partition("  ")
        if line.startswith(" "):
            items[next(reversed(items))][name] = rest.strip()
        else:
            items[name] = {"": rest.strip("[]")}
    return items


@pytest.mark.root
def test_all_events(perflet):
    assert not missing(perflet("list").stdout, "cpu-clock", "sched:sched_switch", EPOLL)


@pytest.mark.root
def test_events_that_match_have_their_fields(perflet):
    text = perflet("list", "sched:sched_sw*").stdout
    assert not missing(text, "sched:sched_switch", "prev_comm", "next_pid", "pid_t")
    assert "cpu-clock" not in text and EPOLL not in text


def test_all_functions(perflet, server):
    assert not missing(perflet("list", "-x", server).stdout, "handle_request", "main")


def test_functions_that_match_have_their_arguments(perflet, server):
    text = perflet("list", "-x", server, "handle*").stdout
    assert not missing(text, "handle_request", "req", "request", "id", "int")
    assert missing(text, "main")


def test_readable_names(perflet, target):
    text = perflet("list", "-x", target("g++ -g -O2", "names.cpp"), "*parse*").stdout
    assert not missing(text, "app::json::parse", "n", "int")
    assert "_ZN" not in text


def test_functions_without_debug_information(perflet, target):
    text = perflet("list", "-x", target("gcc -O2", "values.c"), "after_*").stdout
    assert not missing(text, "after_floats", "after_empty", "after_small", "after_large")


def test_usdt_markers(perflet, target):
    text = perflet("list", "-x", target(GCC, "markers.c")).stdout
    assert not missing(text, "shop:sale", "shop:guarded", "arg1", "arg4")


@pytest.mark.root
def test_kernel_functions(perflet):
    text = perflet("list", "--kernel", "null_lsee?").stdout
    assert not missing(text, "null_lseek", "file", "offset", "orig", "loff_t", "int")
    assert "do_epoll_wait" not in text


@pytest.mark.root
def test_listed_events_can_be_recorded(perflet):
    items = items_in(perflet("list", "cycles", "clock", "dcache", "sched_sw*"))
    named = [name for name in items if ":" not in name]
    assert "task-clock" in named and "sched:sched_switch" in items
    for name in named:
        perflet("record", "-e", name, "true")


@pytest.mark.root
def test_arrays_and_offsets_of_fields(perflet):
    fields = items_in(perflet("list", "sched_process_exec"))["sched:sched_process_exec"]
    assert fields["filename"] == "char[]" and "common_pid" not in fields

    fields = items_in(perflet("list", "-v", "sched_switch"))["sched:sched_switch"]
    assert fields["common_pid"] == "int  [offset 4, size 4]"
    assert re.match(r"char\[\w+\]  \[offset \d+, size 16\]", fields["prev_comm"])


@pytest.mark.root
def test_a_running_recordings_probes_are_not_events(perflet, server):
    probe = f"exec={server};handle_request"
    listed = perflet("record", "-e", probe, "--", perflet.path, "list").stdout
    assert EPOLL in listed and "perflet_" not in listed


def test_members_are_written_as_they_are_typed(perflet, target):
    items = items_in(perflet("list", "-x", target("g++ -g -O2", "objects.cpp"), "handle"))
    assert items == {
        "net::Server::handle(Request const&) const": {
            "": f"objects.cpp:{line_of('objects.cpp', 'void handle(')}",
            "this": "const net::Server* const",
            "this->name_id": "long int",
            "this->uses": "int",
            "this->port_": "short int",
            "r": "const Request&",
            "r.id": "int",
            "r.len": "long int",
            "r.path": "std::string",
        }
    }


def test_members_of_a_base_that_another_unit_defines(perflet, target):
    rows = items_in(perflet("list", "-x", target("g++ -g", "derived.cpp", "base.cpp"), "total"))
    assert rows["total(Derived const*)"]["derived->inherited"] == "int"


def test_long_listings_have_members_only_on_request(perflet, target):
    values = target(GCC, "values.c")
    assert "flags->delta" not in items_in(perflet("list", "-x", values))["bitfields"]
    assert items_in(perflet("list", "-vx", values))["bitfields"]["flags->delta"] == "int : 5"


def test_a_very_long_listing_has_only_names(perflet):
    result = perflet("list", "-x", "libc")
    items = items_in(result)
    assert "by name only" in result.stderr
    assert items["memcmp"][""] == "indirect" and not any(items["malloc"].values())
    assert "bytes" in items_in(perflet("list", "-x", "libc", "malloc"))["malloc"]


def test_a_word_is_a_name_before_it_is_a_part_of_one(perflet, target):
    inlined = target(GCC, "inlined.c")
    assert list(items_in(perflet("list", "-x", inlined, "partial"))) == ["partial"]
    callers = items_in(perflet("list", "-x", inlined, "caller", "first*"))
    assert list(callers) == ["first_caller", "second_caller"]


def test_inlined_copies_are_counted(perflet, target):
    items = items_in(perflet("list", "-x", target(GCC, "inlined.c")))
    assert items["only_inlined"][""].endswith("only inlined in 2 places")
    assert ", inlined in" in items["scale"][""]


@pytest.mark.root
@pytest.mark.parametrize(
    "compiler, source, function, unreadable",
    [
        (GCC, "optimised_out.c", "order", ["ignored"]),
        (GCC, "values.c", "after_floats", ["ratio", "weight"]),
        ("gcc -g -O0", "values.c", "after_floats", []),
    ],
)
def test_list_and_record_agree(perflet, target, compiler, source, function, unreadable):
    path = target(compiler, source)
    rows = items_in(perflet("list", "-x", path, function))[function]
    assert [name for name, rest in rows.items() if "unreadable" in rest] == unreadable
    for name in filter(None, rows):
        probe = f"exec={path};{function} {name}"
        perflet("record", "--dry-run", "-e", probe, "true", status=int(name in unreadable))


def test_a_library_has_its_aliases_and_indirect_functions(perflet):
    items = items_in(perflet("list", "-x", "libc", "*mal*", "*memcmp*"))
    assert {"malloc", "__libc_malloc"} <= items.keys()
    assert items["memcmp"][""] == "indirect"


def test_missing_debug_information_is_noted_once(perflet, target):
    result = perflet("list", "-x", target("gcc -O2", "values.c"))
    assert result.stderr.count("no debug information") == 1


@pytest.mark.parametrize("pattern", ["sale", "shop:s*", "%shop:sale"])
def test_a_markers_sites_and_types(perflet, target, pattern):
    items = items_in(perflet("list", "-x", target(GCC, "markers.c"), pattern))
    types = {"arg1": "s32", "arg2": "s32", "arg3": "s16", "arg4": "s64"}
    assert items == {"%shop:sale": {"": "USDT marker, 2 sites, semaphore", **types}}


def test_names_are_escaped(perflet, server):
    Path("odd").write_bytes(Path(server).read_bytes().replace(b"handle_", b"\x1b[2Jab_"))
    assert "\\x1b[2Jab_request" in perflet("list", "-x", "./odd").stdout


def test_a_closed_pipe_ends_quietly(perflet):
    result = perflet.under("sh", "-c", '"$@" | head -1', "sh")("list", "-x", perflet.path, "*e*")
    assert len(result.stdout.splitlines()) == 1 and "error" not in result.stderr


@pytest.mark.guest_only
def test_kernel_modules_are_marked(perflet, tool):
    tool("modprobe")("tun")
    result = perflet("list", "--kernel", "tun_chr_open")
    rows = items_in(result)["tun_chr_open"]
    assert (rows[""], rows["inode->i_rdev"], result.stderr) == ("module tun", "dev_t", "")


@pytest.mark.parametrize("where", [[], ["--kernel"], ["-x", "libc"]])
def test_nothing_matches(perflet, where):
    result = perflet("list", *where, "no_such_thing", status=1)
    assert "matches `no_such_thing`" in result.stderr and result.stdout == ""


def test_mistakes(perflet):
    assert "exclude each other" in perflet("list", "--kernel", "-x", "libc", status=2).stderr
    assert "cannot find" in perflet("list", "-x", "no_such_program", status=1).stderr
