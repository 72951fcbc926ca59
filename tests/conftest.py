"""The fixtures of the end-to-end tests, and the rules for where each test runs."""

import os
import re
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from builds import Builder
from harness import CHECKOUT, DEV_CACHE, GUEST, Tool
from probes import Tracer
from recordings import Recorder

PERFS = {"6.1": Path("/usr/bin/perf"), "6.12": DEV_CACHE / "perf-6.12/perf"}

# A sanitizer's own exit status is 1, which would pass for an expected failure.
SANITIZER_OPTIONS = "exitcode=86:print_stacktrace=1"

RUN_ELSEWHERE = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption(
        "--build",
        type=os.path.abspath,
        default=CHECKOUT / "build/release",
        help="the build directory under test (default: build/release)",
    )


def runs_here(test):
    if test.get_closest_marker("guest_only"):
        return bool(GUEST)
    return not GUEST or bool(test.get_closest_marker("guest"))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    config.stash[RUN_ELSEWHERE] = [test for test in items if not runs_here(test)]
    config.hook.pytest_deselected(items=config.stash[RUN_ELSEWHERE])
    items[:] = filter(runs_here, items)


def pytest_sessionfinish(session, exitstatus):
    """A selection is not empty if its tests belong on the other side of the emulator."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.stash[RUN_ELSEWHERE]:
        session.exitstatus = pytest.ExitCode.OK


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root: run `sudo scripts/test`")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has all that the tests need, so a skip there is a failure."""
    fail_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_skip_in_ci((yield).get_result())


def fail_skip_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips. {reason}"


@pytest.fixture(scope="session")
def scratch(request):
    """The session's directory, which is kept if a test fails. Other users can enter it."""
    path = Path(tempfile.mkdtemp(prefix="perflet-tests-"))
    path.chmod(0o755)
    yield path
    if not request.session.testsfailed:
        shutil.rmtree(path)


@pytest.fixture(autouse=True)
def tmp_path(request, scratch, monkeypatch):
    """The test's working directory, empty at first. Unlike pytest's, other users can enter it."""
    name = re.sub(r"\W", "_", request.node.name)[:40]
    path = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=scratch))
    path.chmod(0o755)
    monkeypatch.chdir(path)
    print(f"working in {path}")
    return path


@pytest.fixture(autouse=True)
def environment(scratch, monkeypatch):
    """Gives the tests caches of their own, and hides any sudo that started them."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(scratch / "cache"))
    binaries = Path(tempfile.mkdtemp(prefix="binaries-", dir=scratch))
    binaries.chmod(0o777)
    monkeypatch.setenv("PERF_BUILDID_DIR", str(binaries))
    monkeypatch.setenv("ASAN_OPTIONS", SANITIZER_OPTIONS)
    monkeypatch.setenv("UBSAN_OPTIONS", SANITIZER_OPTIONS)
    monkeypatch.setenv("TSAN_OPTIONS", SANITIZER_OPTIONS)
    for name in [name for name in os.environ if name.startswith("SUDO_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """`record` then keeps binaries in ./cache."""
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def build(pytestconfig):
    """The build directory under test."""
    return Path(pytestconfig.getoption("build"))


@pytest.fixture
def tool():
    """Makes a Tool of any program: `tool("strace")("-c", "true")`."""
    with ExitStack() as cleanup:
        yield lambda path, **env: Tool(Path(path), cleanup, env)


@pytest.fixture
def perflet(tool, build):
    """The Tool under test: `perflet("script", "-i", "missing.data", status=1).stderr`."""
    return tool(build / "bin/perflet")


@pytest.fixture
def perfs(tool, scratch):
    """perf 6.1 and 6.12, as Tools. Their build-id cache, ~/.debug, is the test's own.

    So are their mounts: run as root, even `perf script` can mount tracefs and leave it there.
    """
    home = tempfile.mkdtemp(prefix="home-", dir=scratch)
    launcher = ["unshare", "--mount"] if os.geteuid() == 0 else []
    return [
        tool(path, HOME=home, PERF_BUILDID_DIR=f"{home}/.debug").under(*launcher)
        for path in PERFS.values()
    ]


@pytest.fixture(params=range(len(PERFS)), ids=[f"perf-{version}" for version in PERFS])
def perf(request, perfs):
    """Runs the test once with each perf. Its `record` needs `-o`, or it writes to stdout."""
    return perfs[request.param]


@pytest.fixture
def new_perf(perfs):
    """perf 6.12."""
    return perfs[-1]


@pytest.fixture
def record(perflet, perfs):
    """`record("-e", "cpu-clock", "true")` is a Recording that both perfs read without a warning."""
    return Recorder(perflet, perfs)


@pytest.fixture
def trace(record):
    """Like `record`, but gives a Trace: the probes' hits, and what the command printed."""
    return Tracer(record)


@pytest.fixture
def refusal(perflet):
    """The message of a `record` that fails, runs no command and leaves every file alone."""

    def run(*arguments, status=1, command=("touch", "started")):
        Path("perf.data").write_text("earlier")
        before = sorted(os.listdir())
        stderr = perflet("record", *arguments, "--", *command, status=status).stderr
        assert sorted(os.listdir()) == before and Path("perf.data").read_text() == "earlier"
        return stderr

    return run


@pytest.fixture
def server(program):
    """A copy of tests/programs/server.c's executable, where scriptlets' sections look for it."""
    return shutil.copy(program("server"), "./server")


@pytest.fixture(scope="session")
def epoll_calls(program):
    return program("epoll_calls")


@pytest.fixture(scope="session")
def program(build):
    """`program("name")` is the path of the executable built from tests/programs/name.c."""
    return lambda name: build / "tests/programs" / name


@pytest.fixture(scope="session")
def target(scratch):
    """`target("gcc -g", "name.c")` is the path of tests/targets/name.c, compiled that way."""
    return Builder(scratch)


@pytest.fixture(scope="session")
def corpus(pytestconfig):
    """The directory of recordings made by other tools."""
    if "PERFLET_CORPUS" not in os.environ:
        pytest.skip("PERFLET_CORPUS does not name a directory of recordings")
    return pytestconfig.invocation_params.dir / os.environ["PERFLET_CORPUS"]
