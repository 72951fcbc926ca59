"""Probes on kernel functions, whose arguments are known from BTF alone."""

from collections import Counter
from errno import EINVAL

import pytest

from probes import values_of
from recordings import scriptlet

pytestmark = pytest.mark.guest_only

FMODE_WRITE = 2


def test_every_other_call(trace, epoll_calls):
    run = trace("-e", scriptlet("kprobe_every_other"), "--", epoll_calls, 111)
    assert run.hits == ["func"] * 56


def test_scriptlet_on_arguments(trace, program):
    run = trace("-e", scriptlet("kprobe_null_lseek"), "--", program("null_seeks"))
    assert len(run.said("seek")) == 222
    assert values_of(run.hits, "offset") == list(range(0, 111, 4))
    assert set(values_of(run.hits, "orig")) == {0}
    assert not any(mode & FMODE_WRITE for mode in values_of(run.hits, "f_mode"))


def test_entry_return_call_and_glob_in_children(trace, epoll_calls):
    probes = [
        "entry=do_epoll_wait epfd",
        "do_epoll_wait%return",
        "call=do_epoll_wait%call epfd maxevents",
        "any=__x64_sys_epoll_*",
    ]
    run = trace(*(f"--event={probe}" for probe in probes), "--", epoll_calls, 3, "children", 2)

    descriptors = [1000, 1001, 1002] * 2
    assert Counter(run.hits) == Counter(
        [f"entry epfd={epfd}" for epfd in descriptors]
        + [f"call epfd={epfd} maxevents=0 retval={-EINVAL}" for epfd in descriptors]
        + [f"do_epoll_wait__return retval={-EINVAL}", "any"] * len(descriptors)
    )


def test_module_and_text_in_user_memory(trace, tool):
    tool("modprobe")("tun")
    probes = ["-e", "do_sys_openat2 filename:string", "-e", "module=tun;tun_chr_open inode->i_rdev"]
    run = trace(*probes, "--", "sh", "-c", ": </dev/net/tun")

    major, minor = 10, 200
    assert run.hits[-2:] == [
        'do_sys_openat2 filename="/dev/net/tun"',
        f"tun_chr_open i_rdev={major << 20 | minor}",
    ]
