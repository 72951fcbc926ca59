"""Compiles the programs of tests/targets, in the ways that users compile theirs."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness import CHECKOUT, Tool

TARGETS = CHECKOUT / "tests/targets"

# Whether GCC adds a build id by itself depends on who built it.
GCC = "gcc -g -O2 -Wl,--build-id"
GXX = "g++ -g -O2 -Wl,--build-id"
CLANG = "clang-22 -g -O2"

# GCC looks for `ld.lld`, which Debian keeps in LLVM's own folder.
LLD = "-fuse-ld=lld -B/usr/lib/llvm-22/bin"


class Builder:
    """`Builder(folder)("gcc -g", "a.c", "b.c")` is the path of `a`, which is compiled only once."""

    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def __call__(self, command, *sources):
        if (command, sources) not in self.built:
            self.built[command, sources] = self.compile(command, sources)
        return self.built[command, sources]

    def compile(self, command, sources):
        folder = Path(tempfile.mkdtemp(prefix="target-", dir=self.folder))
        output = folder / Path(sources[0]).stem
        compiler, *flags = command.split()

        with ExitStack() as cleanup:
            run = Tool(Path(compiler), cleanup, {"GOCACHE": str(self.folder / "go-cache")})
            run(*flags, "-o", output, *(TARGETS / source for source in sources), cwd=folder)
        return output


def line_of(source, text):
    """The number of the one line of a target that holds `text`."""
    lines = (TARGETS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def probes_in(source):
    """The probes that a target asks for in its comments."""
    lines = (TARGETS / source).read_text().splitlines()
    return [line.partition("// probe: ")[2] for line in lines if "// probe: " in line]
