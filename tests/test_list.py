"""`perflet list` names events, functions and USDT markers, with their arguments and types."""

import re

import pytest

from builds import GCC
from recordings import EPOLL


def missing(text, *phrases):
    return [word for word in phrases if not re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text)]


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
