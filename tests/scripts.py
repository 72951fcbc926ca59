"""The output of `script` and `report`, perflet's or perf's, as values that can be compared."""

import json
import re
from collections import Counter
from dataclasses import dataclass

FRAME = re.compile(r"\t *(\w+) (.*?)(?:\+0x(\w+))?(?: \(([^()]*)\))?")
CUT = 2**64 - 1


@dataclass(frozen=True)
class Frame:
    address: int
    symbol: str
    offset: str
    module: str


def stacks_in(text):
    """Each sample's first line and its frames."""
    samples = []
    for line in text.splitlines():
        if line.startswith("\t"):
            address, *rest = FRAME.fullmatch(line).groups()
            samples[-1][1].append(Frame(int(address, 16), *rest))
        elif line:
            samples.append((line, []))
    return samples


def symbols_in(text):
    """The names in each sample's stack, the innermost first."""
    return [[frame.symbol for frame in frames] for _, frames in stacks_in(text)]


def samples_by(perflet, *options):
    """As `--json` gives them, each with its `names`, the innermost first."""
    samples = [
        json.loads(line) for line in perflet("script", "--json", *options).stdout.splitlines()
    ]
    for sample in samples:
        sample["names"] = [name_of(frame) for frame in sample.get("stack", [])]
    return samples


def names_by(perflet):
    """Each sample's `names`, without inlined calls."""
    return [sample["names"] for sample in samples_by(perflet, "--no-inline")]


def name_of(frame):
    return "[truncated]" if frame.get("truncated") else frame.get("symbol", "[unknown]")


def body_of(report):
    """Its rows and call graphs, without the headings or the spaces that end lines."""
    return [line.rstrip() for line in report.splitlines() if not line.startswith("#")]


def rows_of(report):
    """In any order, and whatever the widths of the columns."""
    return Counter(" ".join(line.split()) for line in body_of(report) if line)


def count_in(stats, record_type):
    """`stats` is the text of `report --stats`."""
    found = re.search(rf"\b{record_type} events: +(\d+)", stats)
    return int(found[1]) if found else 0
