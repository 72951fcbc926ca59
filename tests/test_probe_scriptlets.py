"""Scriptlets whose sections are probes."""

import shutil

import pytest

from builds import GCC
from probes import values_of
from recordings import define, keep_all, scriptlet

pytestmark = pytest.mark.root

BIG = ["big id=7 len=5000 state=-3"]


@pytest.mark.parametrize("options", [[], define("LICENCE", "Proprietary")])
def test_positional_arguments_under_any_licence(trace, server, options):
    assert trace(*options, "-e", scriptlet("probe_arguments"), "--", server).hits == BIG


def test_compiled_object_needs_no_compiler(perflet, trace, server):
    perflet("compile", scriptlet("probe_arguments"), "-o", "probe.o")
    assert trace("-e", "probe.o", "--", server, env={"PATH": "/nowhere"}).hits == BIG


def test_arguments_by_name(trace, server):
    run = trace("-e", scriptlet("probe_by_name"), "--", server)
    assert run.hits == [run.said("handle_request", renamed="found")[2]]


def test_failed_read(trace, target):
    shutil.copy(target(GCC, "faults.c"), "faults")
    run = trace("-e", scriptlet("probe_faults"), "--", "./faults")
    assert run.hits == [line for line in run.said("inspect") if "[unread" in line]


def test_sites_share_state(trace, target):
    shutil.copy(target(GCC, "inlined.c"), "inlined")
    run = trace("-e", scriptlet("probe_shared_state"), "--", "./inlined")
    assert run.hits == run.said("scale")[::2]


def test_libbpf_sections(trace, server):
    run = trace("-e", scriptlet("probe_libbpf_style"), "--", server)
    calls = run.said("handle_request")
    assert run.recording.count_by("event") == {
        "perf_bpf_probe:handle_request": sum(id >= 3 for id in values_of(calls, "id")),
        "perf_bpf_probe:handle_request__return": sum(n < 0 for n in values_of(calls, "retval")),
    }


def test_libbpf_uprobe_leaves_out_inlined_copies(trace, target):
    binary = target(GCC, "inlined.c")
    run = trace(*keep_all(f"uprobe/{binary}:scale"), "--", binary)
    assert len(run.hits) == len(run.said("not_inlined"))


def test_libbpf_usdt(trace, target):
    binary = target(GCC, "markers.c")
    run = trace(*keep_all(f"usdt/{binary}:shop:guarded"), "--", binary)
    assert values_of(run.hits, "arg2") == values_of(run.said("guarded"), "arg2")
