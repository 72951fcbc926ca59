"""Runs programs for the end-to-end tests: with a deadline, checked, and never left behind."""

import os
import re
import select
import shlex
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
DEV_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "perflet-dev"

# The guest's kernel series, such as "6.1". None on the host.
GUEST = os.environ.get("PERFLET_GUEST")

# In seconds. The guest's processor is emulated.
TIMEOUT = 300 if GUEST else 60

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|:\d+:\d+: runtime error: ")

MOUNT_TRACEFS = "mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing"


class Process(subprocess.Popen):
    """A Popen that leads its own process group, with its output captured as text."""

    def __init__(self, command, **options):
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        if options.get("text", True):
            defaults |= {"text": True, "errors": "backslashreplace"}

        super().__init__(command, start_new_session=True, **(defaults | options))
        self._early_stderr = b""

    def wait_for(self, text, timeout=TIMEOUT):
        """Returns once `text` has appeared on stderr."""
        __tracebackhide__ = True
        deadline = time.monotonic() + timeout

        while text.encode() not in self._early_stderr:
            ready, _, _ = select.select([self.stderr], [], [], max(0, deadline - time.monotonic()))
            more = os.read(self.stderr.fileno(), 65536) if ready else b""
            if not more:
                self._fail(f"never said {text!r}", as_text(self._early_stderr))
            self._early_stderr += more

    def finish(self, status=0, input=None, timeout=TIMEOUT):
        """Waits for the exit and checks its status: a number, a tuple of them, or None for any.

        Returns a CompletedProcess. Its `stderr` is always text.
        """
        __tracebackhide__ = True
        try:
            stdout, stderr = self.communicate(input, timeout)
        except subprocess.TimeoutExpired as late:
            self._fail(f"ran for over {timeout} s", as_text(self._early_stderr, late.stderr))

        stderr = as_text(self._early_stderr, stderr)
        if SANITIZER_REPORT.search(stderr):
            self._fail("tripped a sanitizer", stderr)
        allowed = status if isinstance(status, tuple) else (status,)
        if status is not None and self.returncode not in allowed:
            self._fail(f"exited with {self.returncode}, not {status}", stderr)
        return subprocess.CompletedProcess(self.args, self.returncode, stdout, stderr)

    def __exit__(self, *exception):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        super().__exit__(*exception)

    def _fail(self, what, stderr):
        __tracebackhide__ = True
        raise AssertionError(f"`{shlex.join(self.args)}` {what}:\n{stderr}") from None


@dataclass(frozen=True)
class Tool:
    """A program that a test can run. What it starts is killed when the test ends.

    Arguments may be paths or numbers. Options are Popen's, but `env` adds to the environment.
    """

    path: Path
    cleanup: ExitStack = field(repr=False)
    env: dict = field(default_factory=dict, repr=False)
    launcher: tuple = field(default=(), repr=False)

    def __call__(self, *args, status=0, input=None, timeout=TIMEOUT, **options):
        """Runs to the end; see `Process.finish`."""
        __tracebackhide__ = True
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.start(*args, **options).finish(status, input, timeout)

    def start(self, *args, env=None, **options):
        """Runs in the background, and returns the Process."""
        command = [str(word) for word in (*self.launcher, self.path, *args)]
        environment = os.environ | self.env | (env or {})
        return self.cleanup.enter_context(Process(command, env=environment, **options))

    def under(self, *launcher):
        """This tool as started by another command: `perflet.under("unshare", "-pf")`."""
        return replace(self, launcher=(*launcher, *self.launcher))

    def with_mount(self, command):
        """This tool in a mount namespace of its own, after a shell command there. Needs root."""
        return self.under("unshare", "--mount", "sh", "-c", f'{command} && exec "$@"', "sh")

    @property
    def with_tracefs(self):
        """Likewise, with tracefs mounted."""
        return self.with_mount(MOUNT_TRACEFS)


def wait_until(condition, timeout=TIMEOUT):
    """Returns once `condition()` is true, and fails if it never is."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"waited for over {timeout} s"
        time.sleep(0.02)


def as_text(*parts):
    return "".join(
        part.decode(errors="backslashreplace") if isinstance(part, bytes) else part
        for part in parts
        if part
    )
