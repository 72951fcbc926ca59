"""`perflet inject -b` and `--buildid-all`."""

import os
import shutil
from pathlib import Path

import pytest

from naming import build_id_of
from perf_data import BUILD_IDS, PerfData, manifest

RECORD = ["record", "-q", "--no-bpf-event", "-B", "-N", "-e", "cpu-clock:u", "-o", "in.data"]


@pytest.fixture
def app(program):
    return shutil.copy(program("spin"), os.path.abspath("app"))


@pytest.fixture
def ids(new_perf):
    def by_path(path):
        lines = new_perf("buildid-list", "-i", path).stdout.splitlines()
        return {line[41:]: line[:40].strip() for line in lines if line[:40].strip()}

    return by_path


@pytest.mark.parametrize("options", [[], ["-z"], ["-g"], ["--buildid-mmap"]])
def test_files_that_were_hit(perflet, new_perf, app, ids, options):
    new_perf(*RECORD, *options, app, 50)
    assert perflet("inject", "-b", "-i", "in.data", "-o", "out.data").stderr == ""

    assert app in ids("out.data")
    for path, found in ids("out.data").items():
        assert not path.startswith("/") or found == build_id_of(path)
    scripts = [new_perf("script", "-i", path).stdout for path in ["in.data", "out.data"]]
    assert scripts[0] == scripts[1]


def test_all_mapped_files(perflet, new_perf, app, ids):
    new_perf(*RECORD, "-c", 10**10, app, 1)
    perflet("inject", "-b", "-i", "in.data", "-o", "hit.data")
    perflet("inject", "--buildid-all", "-i", "in.data", "-o", "all.data")
    assert BUILD_IDS not in PerfData.read("hit.data").features
    assert {"app", "libc.so.6", "ld-linux-x86-64.so.2"} <= {
        Path(path).name for path in ids("all.data")
    }


def test_callers_count_as_hit(perflet, new_perf, app, ids):
    new_perf(*RECORD, "--call-graph", "dwarf,512", "-c", 20_000_000, app, 100)
    perflet("inject", "-b", "-i", "in.data", "-o", "out.data")
    assert any("libc" in path for path in ids("out.data"))


@pytest.mark.root
def test_kernel(perflet, new_perf, ids):
    new_perf(*RECORD, "-e", "cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null", "count=50k")
    perflet("inject", "-b", "-i", "in.data", "-o", "out.data")
    assert ids("out.data")["[kernel.kallsyms]"] == new_perf("buildid-list", "-k").stdout.strip()


def test_through_a_pipe_and_twice(perflet, new_perf, app, ids):
    new_perf(*RECORD, app, 50)
    piped = perflet("inject", "-b", "-i", "in.data", text=False).stdout
    perflet("inject", "-b", "-o", "out.data", input=piped, text=False)
    assert ids("out.data")[app] == build_id_of(app)
    assert PerfData.read("out.data").features[BUILD_IDS].count(app.encode()) == 1


@pytest.mark.parametrize(
    "change, reason",
    [
        ("cp /bin/ls app", "has changed since"),
        ("cp -p /bin/ls app", "has changed since"),
        ("cp -p /bin/ls other; mv other app", "is another file now"),
        ("rm app; cp -p /bin/ls app", "is another file now"),
        ("rm app; mkfifo app", "cannot be read"),
        ("rm app", "is not here"),
    ],
)
def test_never_from_another_file(perflet, new_perf, tool, app, change, reason):
    new_perf(*RECORD, app, 50)
    tool("sh")("-c", f"sleep 0.02; {change}")
    perflet("inject", "-i", "in.data", "-o", "in.data")
    assert f"{app} {reason}" in perflet("inject", "-b", "-i", "in.data", "-o", "out.data").stderr
    assert app.encode() not in PerfData.read("out.data").features.get(BUILD_IDS, b"")


def test_not_for_a_path_that_was_two_files(perflet, new_perf, app, program):
    script = f"mv app first; cp {program('spin')} app; ./app 20; mv first app; ./app 20"
    new_perf(*RECORD, "sh", "-c", script)
    perflet("inject", "-b", "-i", "in.data", "-o", "out.data")
    assert app.encode() not in PerfData.read("out.data").features.get(BUILD_IDS, b"")


def test_corpus_keeps_its_ids_and_gains_none_of_this_machines(perflet, corpus):
    for row in manifest(corpus):
        source = corpus / row["path"]
        perflet("inject", "-f", "--buildid-all", "-i", source, "-o", "out.data")
        before, after = PerfData.read(source), PerfData.read("out.data")
        assert after.features.get(BUILD_IDS) == before.features.get(BUILD_IDS), row["path"]
        assert (
            perflet("script", "-i", "out.data").stdout
            == perflet("script", "-f", "-i", source).stdout
        )
