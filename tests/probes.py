"""What the tests of probes share: a recording's hits, beside what the program says they should be.

Both are lists of lines such as `handle len=8192 path="/"`.
"""

import re
from dataclasses import dataclass

from recordings import Recording

GROUP = "perf_bpf_probe:"
ADDRESS = re.compile(r"^\([^)]*\)")
DURATION = re.compile(r" duration=(\d+)")


def events(binary, *probes):
    """The arguments that set these probes in one file."""
    return [word for probe in probes for word in ("-e", f"exec={binary};{probe}")]


def hit_of(sample):
    assert sample["event"].startswith(GROUP), sample[0]
    return (sample["event"].removeprefix(GROUP) + ADDRESS.sub("", sample["rest"])).rstrip()


def hits_in(recording):
    """Durations are left out, since no program can foretell them."""
    return [DURATION.sub("", hit_of(sample)) for sample in recording.samples]


def of_events(lines, *names):
    return [line for line in lines if line.partition(" ")[0] in names]


def fields_of(line):
    """`f n=-1 path="/"` gives {"n": -1, "path": "/"}."""
    pairs = re.findall(r'(\w+)=("[^"]*"|\S+)', line)
    return {name: text[1:-1] if text[0] == '"' else int(text, 0) for name, text in pairs}


def values_of(lines, name):
    return [fields_of(line)[name] for line in lines]


@dataclass
class Trace:
    recording: Recording
    printed: list

    @property
    def stderr(self):
        return self.recording.stderr

    @property
    def warnings(self):
        return [line for line in self.stderr.splitlines() if line.startswith("warning: ")]

    @property
    def hits(self):
        return hits_in(self.recording)

    @property
    def durations(self):
        return [int(DURATION.search(sample["rest"])[1]) for sample in self.recording.samples]

    def hits_of(self, *names):
        return of_events(self.hits, *names)

    def said(self, *names, renamed=None):
        """What the program printed for these events, each of which it must have printed."""
        for name in names:
            assert of_events(self.printed, name), f"the program never printed `{name}`"
        lines = of_events(self.printed, *names)
        return [re.sub(r"^\w+", renamed, line) for line in lines] if renamed else lines

    def said_returns(self, name):
        """The same for `name%return`, from lines that were printed for `name%call`."""
        return [f"{name}__return retval={value}" for value in values_of(self.said(name), "retval")]


class Tracer:
    """Records as a Recorder does, and keeps the command's output."""

    def __init__(self, record):
        self.record = record

    def __call__(self, *args, **options):
        finished = self.record.perflet("record", *args, **options)
        return Trace(self.record.read(finished), finished.stdout.splitlines())

    def program(self, binary, *probes):
        """Runs `binary` with these probes in it."""
        return self(*events(binary, *probes), "--", binary)
