"""`--set`, map terms, `--pin`, and a scriptlet's own output."""

import os
import re

import pytest

from recordings import scriptlet

pytestmark = pytest.mark.root

SOURCE = scriptlet("configurable")


@pytest.fixture
def picked(perflet, epoll_calls):
    def run(*options, terms=""):
        perflet("record", *options, "-e", f"{SOURCE}{terms}", epoll_calls, 16)
        return [int(fd, 16) - 1000 for fd in re.findall(r"epfd: (\w+)", perflet("script").stdout)]

    return run


def test_globals(picked, perflet):
    assert picked() == [15]
    assert picked("--set", "enabled=false") == []
    assert picked("--set", "from_end=-13", "--set", "greeting=a=b c") == [3]
    assert 'BPF string: "a=b c"' in perflet("script").stdout


def test_map_values(picked):
    assert picked(terms="/map:picked.value[1,4...6]=1/") == [1, 4, 5, 6, 15]
    assert picked(terms="/map:picked.value=1,map:picked.value[2...13]=0/") == [0, 1, 14, 15]


def test_output_of_children_on_every_cpu_reads_as_in_perf(perflet, new_perf, perfs, epoll_calls):
    cpus = sorted(os.sched_getaffinity(0))[:4]
    script = "; ".join(f"taskset -c {cpu} {epoll_calls} 16 children 3" for cpu in cpus)
    perflet("record", "-e", SOURCE, "sh", "-c", script)

    assert perflet("script").stdout == new_perf("script").stdout
    for reader in [perflet, *perfs]:
        result = reader("script")
        assert result.stdout.count('BPF string: "hello"') == 3 * len(cpus)
        assert result.stdout.count("__bpf_stdout__:") == 3 * len(cpus) and result.stderr == ""


@pytest.mark.guest
def test_named_output_event(picked, new_perf):
    picked("-e", "bpf-output/no-inherit,name=log/", terms="/map:__bpf_stdout__.event=log/")
    assert re.search(r" log: .*\n +BPF output:", new_perf("script").stdout)
    assert "__bpf_stdout__" not in new_perf("evlist").stdout


def test_pinned_maps_outlast_the_recording(perflet, tool):
    script = """
        mkdir bpf && mount -t bpf none bpf && "$1" record --pin bpf/kept -e "$2" true &&
        ls bpf/kept && bpftool map lookup pinned bpf/kept/picked key 3 0 0 0
    """
    event = f"{SOURCE}/map:picked.value[3]=77/"
    stdout = tool("unshare")("-m", "sh", "-c", script, "-", perflet.path, event).stdout
    assert stdout.split()[:3] == ["__bpf_stdout__", "pick", "picked"] and '"value": 77' in stdout


@pytest.mark.parametrize(
    "options, terms, phrase",
    [
        (["--set", "enabeld=1"], "", "did you mean `enabled`?"),
        (["--set", "from_end=40000"], "", "`40000` is not a value of its type"),
        (["--set", "greeting=twelve bytes"], "", "room for 11 characters"),
        (["--set", "first=1"], "", "declare it `const volatile`"),
        (["--pin", "."], "", "must be in a bpf file system"),
        ([], "/map:piked.value=1/", "did you mean `picked`?"),
        ([], "/map:picked.value[16]=1/", "has no index 16"),
        ([], "/map:picked.value=256/", "does not fit"),
        ([], "/map:picked.value[3...1]=1/", "not a list of indices"),
        ([], "/map:picked.event=x/", "not an array of events"),
        ([], "/map:__bpf_stdout__.event=x/", "not a bpf-output event"),
    ],
)
def test_mistakes(perflet, options, terms, phrase):
    result = perflet("record", *options, "-e", f"{SOURCE}{terms}", "touch", "started", status=None)
    assert result.returncode in (1, 2) and phrase in result.stderr and os.listdir() == []
