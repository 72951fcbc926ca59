"""Which C++ functions a name means."""

import pytest

pytestmark = pytest.mark.root


@pytest.fixture(params=["g++ -g -O2", "clang++-22 -g -O0"])
def names(request, target):
    return target(request.param, "names.cpp")


def test_what_each_name_matches(trace, names):
    meanings = {
        "handle(const Request&, int) r.len": ["handle_two"],
        "parse n": ["global_parse"],
        "json::parse n": ["json_parse"],
        "store n": ["store_2", "store_8"],
        "app::json::store<long> n": ["store_8"],
        "Document::Document n": ["construct"],
        "Document::close n": ["close"],
    }
    run = trace.program(names, *(f"p{number}={probe}" for number, probe in enumerate(meanings)))

    for number, (probe, functions) in enumerate(meanings.items()):
        assert run.hits_of(f"p{number}") == run.said(*functions, renamed=f"p{number}"), probe


def test_overloads_without_the_argument_are_skipped_and_named(trace, names):
    run = trace.program(names, "handle r.len")
    assert run.hits == run.said("handle_one", "handle_two", renamed="handle")
    assert run.warnings and "handle(double)" in run.stderr
