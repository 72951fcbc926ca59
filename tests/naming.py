"""Recordings with samples at chosen addresses, and the names that perflet gives to those."""

import json
import os
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from perf_data import (
    ARCH,
    BUILD_IDS,
    CONTEXTS,
    HOSTNAME,
    KERNEL,
    MMAP,
    MMAP2,
    OS_RELEASE,
    SAMPLE,
    USER,
    PerfData,
    padded,
)

PAGE = 4096

# Where files are mapped.
BASE = 0x7F00_0000_0000

# Above the greatest that a kernel gives.
NO_PROCESS = 5_000_000


def output_of(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


def build_id_of(path):
    return re.search(r"Build ID: (\w+)", output_of("readelf", "-n", path))[1]


class Binary:
    """What binutils say of an ELF file."""

    def __init__(self, path):
        self.path = Path(path).absolute()
        headers = output_of("readelf", "-SlW", path)
        self.sections = {
            name: range(int(start, 16), int(start, 16) + int(size, 16))
            for name, start, size in re.findall(r"\] (\S+) +\w+ +(\w+) \w+ (\w+)", headers)
            if name.startswith(".")
        }
        code = re.search(r"LOAD +(\w+) (\w+) \w+ \w+ \w+ R E", headers)
        self.code_offset, self.code_address = (int(code[group], 16) for group in (1, 2))

    def symbols(self):
        """Those in code, as ranges by name."""
        rows = [line.split() for line in output_of("llvm-nm-22", "-S", self.path).splitlines()]
        return {
            row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
            for row in rows
            if len(row) == 4 and row[2] in "tTW"
        }

    def mapped(self, address):
        return BASE + address - self.code_address + self.code_offset


class Staged:
    """A recording of one process, which is put together by hand."""

    def __init__(self, pid=NO_PROCESS, host=None):
        self.pid = pid
        self.mode = USER
        ip_tid_time_chain_period = 0x127
        attribute = struct.pack("<IIQQQ", 1, 96, 0, 1, ip_tid_time_chain_period)
        self.data = PerfData(attributes=[attribute.ljust(96, b"\0")])

        system = os.uname()
        texts = {
            HOSTNAME: host or system.nodename,
            OS_RELEASE: system.release,
            ARCH: system.machine,
        }
        for feature, text in texts.items():
            self.data.features[feature] = struct.pack("<I", len(padded(text))) + padded(text)

    def identify(self, path, build_id):
        digits = bytes.fromhex(build_id)
        body = struct.pack("<i20sB3x", -1, digits, len(digits)) + padded(str(path), 64)
        record = struct.pack("<IHH", 0, self.mode | 0x8000, 8 + len(body)) + body
        self.data.features[BUILD_IDS] = self.data.features.get(BUILD_IDS, b"") + record
        return self

    def map(self, path, start=BASE, size=1 << 30, offset=0, inode=0):
        self.mode = USER
        body = struct.pack("<iiQQQ8xQ8xII", self.pid, self.pid, start, size, offset, inode, 5, 2)
        self.data.add(MMAP2, body + padded(str(path)))
        return self

    def map_code(self, binary, path=None, inode=0):
        offset = binary.code_offset // PAGE * PAGE
        return self.map(path or binary.path, BASE + offset, offset=offset, inode=inode)

    def map_in_kernel(self, name, start, size, offset=0):
        self.mode = KERNEL
        self.data.add(
            MMAP, struct.pack("<iiQQQ", -1, 0, start, size, offset) + padded(name), KERNEL
        )
        return self

    def map_kernel(self, text):
        return self.map_in_kernel("[kernel.kallsyms]_text", text, 1 << 26, text)

    def sample(self, *stack):
        chain = (CONTEXTS[self.mode], *stack)
        layout = f"<QiiQQQ{len(chain)}Q"
        body = struct.pack(layout, stack[0], self.pid, self.pid, 1, 1, len(chain), *chain)
        self.data.add(SAMPLE, body, self.mode)
        return self

    def sample_each(self, binary, addresses):
        for address in addresses:
            self.sample(binary.mapped(address))
        return self

    def write(self, path="perf.data"):
        Path(path).write_bytes(self.data.as_file())
        return self


def stage(binary, addresses):
    """Writes perf.data, with a sample at each of the addresses that the linker gave."""
    return Staged().map_code(binary).sample_each(binary, addresses).write()


@dataclass
class Names:
    """`stacks` has the frames of each sample, as `script --json` gives them."""

    stacks: list
    stderr: str

    @classmethod
    def read(cls, perflet, *options, **settings):
        run = perflet("script", "--json", *options, **settings)
        return cls([json.loads(line)["stack"] for line in run.stdout.splitlines()], run.stderr)

    @property
    def symbols(self):
        """Of each sample's innermost frame, or None."""
        return [stack[0].get("symbol") for stack in self.stacks]

    @property
    def places(self):
        return [(stack[0].get("symbol"), stack[0].get("offset")) for stack in self.stacks]


def places_by(perf, *options):
    """Like `Names.places`, from the text of perf or of perflet."""
    text = perf("script", "-F", "ip,sym,symoff", "--no-inline", *options).stdout
    frames = [sample.strip().splitlines()[0] for sample in text.split("\n\n") if sample.strip()]
    found = [re.fullmatch(r"\w+ (.*)\+0x(\w+)", frame) for frame in frames]
    return [(match[1], int(match[2], 16)) if match else (None, None) for match in found]
