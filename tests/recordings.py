"""What the tests of `perflet record` share: scriptlets by name, and recordings as values."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import CHECKOUT, GUEST

EPOLL = "syscalls:sys_enter_epoll_pwait"
EVERY_OTHER = CHECKOUT / "src/selftest/every_other.bpf.c"
EVERY_OTHER_LEGACY = CHECKOUT / "src/selftest/every_other_legacy.bpf.c"

SAMPLE = re.compile(
    r" *(?P<comm>.*?) +(?P<tid>-?\d+) +(\[(?P<cpu>\d+)\] +)?(?P<time>[\d.]+): +((?P<period>\d+) +)?"
    r"(?P<event>\S+): (?P<rest>.*)"
)


def scriptlet(name):
    return CHECKOUT / "tests/scriptlets" / f"{name}.c"


def define(macro, text):
    """The arguments that define a macro as a string in a scriptlet."""
    return ["--clang-opt", f"'-D{macro}=\"{text}\"'"]


def keep_all(event):
    """The arguments for a scriptlet that keeps every hit of `event`."""
    return [*define("EVENT", event), "-e", scriptlet("keep_all")]


def samples_in(script_output):
    """Each line of `script`, as a match with the groups of SAMPLE."""
    matches = [SAMPLE.fullmatch(line) for line in script_output.splitlines()]
    assert all(matches), script_output
    return matches


@dataclass
class Recording:
    path: Path
    stderr: str
    samples: list

    def __len__(self):
        return len(self.samples)

    def count_by(self, field):
        return Counter(sample[field] for sample in self.samples)


class Recorder:
    """Runs `perflet record`, and has every recording read by perflet and by both perfs."""

    def __init__(self, perflet, perfs):
        self.perflet = perflet
        self.perfs = perfs

    def __call__(self, *args, under=(), **options):
        return self.read(self.perflet.under(*under)("record", *args, **options))

    def read(self, finished, path="perf.data"):
        """`finished` is the recorder's CompletedProcess."""
        samples = samples_in(self.perflet("script", "-f", "-i", path).stdout)
        assert f"wrote {len(samples)} sample" in finished.stderr

        for perf in self.perfs:
            script = perf("script", "-f", "-i", path)
            assert script.stderr == ""
            ours = [sample.group("comm", "tid", "time", "event") for sample in samples]
            theirs = samples_in(script.stdout)
            assert len(ours) == len(theirs)
            for (comm, tid, *rest), their in zip(ours, theirs):
                assert (tid, *rest) == their.group("tid", "time", "event")
                # A whole system is sampled after a thread's EXIT, when perf 6.12 has forgotten it.
                assert their["comm"] == comm or (GUEST and their["comm"] == f":{tid}")
            if samples:
                assert perf("report", "-f", "--stdio", "-i", path).stderr == ""
        return Recording(Path(path), finished.stderr, samples)
