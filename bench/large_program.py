"""Makes a C++ program with 100 MB of DWARF. Each unit's `unitNNNN_handle` is called once."""

import subprocess
import tempfile
from pathlib import Path

from timing import CHECKOUT, DEV_CACHE

UNITS = 280


def link_in(folder: Path) -> Path:
    """Compiles one unit and renumbers copies of it, which takes seconds and not many minutes."""
    source = CHECKOUT / "bench/large_unit.cpp"
    subprocess.check_call(["g++", "-g", "-O2", "-c", source, "-o", folder / "unit.o"])
    unit = (folder / "unit.o").read_bytes()

    objects = [folder / f"unit{number:04}.o" for number in range(UNITS)]
    for path in objects:
        path.write_bytes(unit.replace(b"unit0000", path.stem.encode()))

    (folder / "main.cpp").write_text("int main() {}\n")
    program = folder / "large"
    subprocess.check_call(["g++", "-fuse-ld=mold", folder / "main.cpp", *objects, "-o", program])
    return program


def large_program() -> Path:
    path = DEV_CACHE / "large"
    if not path.exists():
        DEV_CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DEV_CACHE, prefix=".large.") as folder:
            link_in(Path(folder)).rename(path)
    return path
