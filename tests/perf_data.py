"""An independent parser and writer of perf.data's framing, to check perflet's against."""

import csv
import struct
from dataclasses import dataclass, field
from pathlib import Path

MMAP, COMM, EXIT, SAMPLE, MMAP2 = 1, 3, 4, 9, 10
ATTR, EVENT_TYPE, TRACING_DATA, BUILD_ID_RECORD, AUXTRACE = 64, 65, 66, 67, 71
EVENT_UPDATE, TIME_CONV, FEATURE, COMPRESSED = 78, 79, 80, 81
HEADER_RECORDS = {ATTR, EVENT_TYPE, TRACING_DATA, BUILD_ID_RECORD, FEATURE}

HOSTNAME, OS_RELEASE, ARCH = 3, 4, 6
BUILD_IDS, EVENT_DESC, GROUP_DESC, AUXTRACE_INDEX = 2, 12, 17, 18
SAMPLE_TIME, DIR_FORMAT, COMPRESSION = 21, 24, 27

MAGIC = 0x32454C4946524550
PIPE_HEADER = struct.pack("<QQ", MAGIC, 16)

# A record's mode, and the word that marks the start of that mode's frames in a chain.
KERNEL, USER = 1, 2
CONTEXTS = {KERNEL: 2**64 - 128, USER: 2**64 - 512}


def padded(text, multiple=8):
    """Text or bytes, with at least one zero after it."""
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(multiple - len(data) % multiple)


def manifest(corpus):
    with open(corpus / "MANIFEST.tsv") as table:
        return list(csv.DictReader(table, delimiter="\t"))


@dataclass
class PerfData:
    """`order` is struct's. `records` holds (offset, type, bytes with any payload)."""

    order: str = "<"
    is_pipe: bool = False
    attributes: list = field(default_factory=list)
    features: dict = field(default_factory=dict)
    records: list = field(default_factory=list)

    @classmethod
    def read(cls, source):
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        self = cls(order="<" if data.startswith(b"PERFILE2") else ">")
        self.is_pipe = self._unpack("Q", data, 8) == (16,)
        if self.is_pipe:
            self._read_pipe(data)
        else:
            self._read_file(data)
        return self

    @property
    def body(self):
        """The records that are not a pipe's way of sending the header."""
        return [
            record
            for _, type, record in self.records
            if not (self.is_pipe and type in HEADER_RECORDS)
        ]

    def count(self, wanted):
        return sum(type == wanted for _, type, _ in self.records)

    def add(self, type, body, misc=USER):
        header = struct.pack(f"{self.order}IHH", type, misc, 8 + len(body))
        self.records.append((None, type, header + body))

    def as_file(self):
        """For a recording whose `attributes` are of one length and have no ids."""
        table = b"".join(attribute + bytes(16) for attribute in self.attributes)
        data = b"".join(self.body)
        offset = 104 + len(table) + len(data) + 16 * len(self.features)
        places = b""
        for _, section in sorted(self.features.items()):
            places += struct.pack(f"{self.order}QQ", offset, len(section))
            offset += len(section)

        bits = sum(1 << number for number in self.features)
        words = [MAGIC, 104, len(self.attributes[0]) + 16, 104, len(table), 104 + len(table)]
        words += [len(data), 0, 0] + [bits >> shift & (1 << 64) - 1 for shift in (0, 64, 128, 192)]
        sections = b"".join(section for _, section in sorted(self.features.items()))
        return struct.pack(f"{self.order}13Q", *words) + table + data + places + sections

    def _unpack(self, layout, data, offset):
        return struct.unpack_from(self.order + layout, data, offset)

    def _add_attribute(self, attribute):
        """Neither its declared length nor zeros at its end tell anything."""
        self.attributes.append((attribute[:4] + attribute[8:]).rstrip(b"\0"))

    def _walk(self, data, offset, end):
        while offset < end:
            type, _, size = self._unpack("IHH", data, offset)
            if type == AUXTRACE:
                size += self._unpack("Q", data, offset + 8)[0]
            elif type == TRACING_DATA and size <= 16:
                size += self._unpack("I", data, offset + 8)[0]
            self.records.append((offset, type, data[offset : offset + size]))
            offset += size

    def _read_file(self, data):
        stride, table, table_size, start, size = self._unpack("5Q", data, 16)
        for entry in range(table, table + table_size, stride):
            self._add_attribute(data[entry : entry + stride - 16])
        self._walk(data, start, start + size)

        words = self._unpack("4Q", data, 72)
        numbers = [number for number in range(256) if words[number // 64] >> number % 64 & 1]
        for index, number in enumerate(numbers):
            offset, length = self._unpack("QQ", data, start + size + 16 * index)
            self.features[number] = data[offset : offset + length]

    def _read_pipe(self, data):
        self._walk(data, 16, len(data))
        for _, type, record in self.records:
            if type == ATTR:
                self._add_attribute(record[8 : 8 + self._unpack("I", record, 12)[0]])
            elif type == FEATURE and len(record) > 16:
                self.features[self._unpack("Q", record, 8)[0]] = record[16:]
