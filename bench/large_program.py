"""Makes a C++ program with 100 MB of DWARF. Each unit's `unitNNNN_handle` is called once."""

import subprocess
import tempfile
from pathlib import Path

from timing import CHECKOUT, DEV_CACHE

UNITS = 280


def link_in(folder: Path, compiler: str) -> Path:
    """Compiles one unit and renumbers copies of it, which takes seconds and not many minutes."""
    source = CHECKOUT / "bench/large_unit.cpp"
    subprocess.check_call([compiler, "-g", "-O2", "-c", source, "-o", folder / "unit.o"])
    unit = (folder / "unit.o").read_bytes()

    objects = [folder / f"unit{number:04}.o" for number in range(UNITS)]
    for path in objects:
        path.write_bytes(unit.replace(b"unit0000", path.stem.encode()))

    (folder / "main.cpp").write_text("int main() {}\n")
    program = folder / "large"
    subprocess.check_call([compiler, "-fuse-ld=mold", folder / "main.cpp", *objects, "-o", program])
    return program


def large_program(compiler: str = "g++") -> Path:
    # bpftrace cannot parse a path with `+` in it.
    path = DEV_CACHE / f"large-{compiler.replace('+', 'x')}"
    if not path.exists():
        DEV_CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DEV_CACHE, prefix=".large.") as folder:
            link_in(Path(folder), compiler).rename(path)
    return path


def large_program_to_probe() -> Path:
    """`perf probe` finds too many probe points in what GCC 16 makes of it."""
    return large_program("g++-12")
