"""Recordings made up from lists of stacks, so that tests know every weight."""

import struct
from pathlib import Path

from perf_data import (
    ATTR,
    COMM,
    CONTEXTS,
    EVENT_UPDATE,
    MMAP,
    PIPE_HEADER,
    SAMPLE,
    USER,
    PerfData,
    padded,
)

CPU_CLOCK, PAGE_FAULTS = 0, 2

# These are cpu-clock under other names.
BLOCKED, RUNNABLE = 3, 4
WAIT_NAMES = {BLOCKED: b"blocked-time", RUNNABLE: b"runnable-time"}

# IP, TID, TIME, CALLCHAIN, PERIOD and IDENTIFIER.
FIELDS = 0x10127
SAMPLE_ID_ALL = 1 << 18

# In `misc`: that the record is a part of the header of a pipe.
OF_HEADER = 1 << 8

# No process has this id, so no map of the machine's is mistaken for the recording's.
PID = 5_000_000
CODE, FUNCTION_SIZE = 0x10000000, 0x10

MS = 10**6

# Each breaks out of some format.
HOSTILE_NAMES = [
    b"</script><img id=injected src=x onerror=document.title='injected'>",
    b"<!-- ]]> &amp; /*DATA*/ /*SCRIPTS*/",
    b"quote\"'\\;semicolon 1",
    b"\x1b[31mred\x07\x7f\xc2\x9b",
    b"cut\xc3 \xff\xfe \xef\xbf\xbf \xe2\x80\xa8 \r.",
]
HOSTILE_THREAD = b"a b;c\nd 7</b>"


class MadeRecording:
    """Its functions are generated code, which a perf map under ./symfs names.

    All that share a `functions` can be read with one map.
    """

    def __init__(self, functions=None):
        self.functions = {} if functions is None else functions
        self.data = PerfData()
        self.names = {}
        self.has_waits = False
        self.time = 10**9
        self._side_band(MMAP, struct.pack("<IIQQQ", PID, PID, CODE, CODE, 0) + padded(b"//anon"))

    def add(self, stack, period, thread=0, name=b"app", event=CPU_CLOCK, count=1):
        """`stack` is names from the outermost, as a list or with `;` between. 1 ms apart."""
        tid = PID + thread
        self.has_waits |= event in WAIT_NAMES
        if self.names.get(tid) != name:
            self.names[tid] = name
            self._side_band(COMM, struct.pack("<II", PID, tid) + padded(name))

        frames = stack.encode().split(b";") if isinstance(stack, str) else stack
        chain = [self._address(frame) for frame in reversed(frames)]
        start = struct.pack("<QQII", 1 + event, chain[0], PID, tid)
        end = struct.pack(f"<{len(chain) + 3}Q", period, len(chain) + 1, CONTEXTS[USER], *chain)
        for _ in range(count):
            self.time += 10**6
            self.data.add(SAMPLE, start + struct.pack("<Q", self.time) + end)
        return self

    def write(self, path="perf.data"):
        """Returns the options with which to read it."""
        folder = Path("symfs/tmp")
        folder.mkdir(parents=True, exist_ok=True)
        lines = [b"%x %x %s\n" % (at, FUNCTION_SIZE, name) for name, at in self.functions.items()]
        (folder / f"perf-{PID}.map").write_bytes(b"".join(lines))

        header = PerfData()
        waits = WAIT_NAMES if self.has_waits else {}
        for event in (CPU_CLOCK, PAGE_FAULTS, *waits):
            config = CPU_CLOCK if event in waits else event
            attribute = struct.pack("<IIQQQQQ16x", 1, 64, config, 1, FIELDS, 0, SAMPLE_ID_ALL)
            header.add(ATTR, attribute + struct.pack("<Q", 1 + event))
        for event, name in waits.items():
            header.add(EVENT_UPDATE, struct.pack("<QQ", 2, 1 + event) + padded(name), OF_HEADER)
        records = b"".join(header.body + self.data.body)
        Path(path).write_bytes(PIPE_HEADER + records)
        return ["-i", path, "--symfs", "symfs"]

    def _address(self, name):
        return self.functions.setdefault(name, CODE + FUNCTION_SIZE * len(self.functions)) + 4

    def _side_band(self, type, body):
        self.data.add(type, body + struct.pack("<IIQQ", PID, PID, self.time, 1 + CPU_CLOCK))


def small_recording():
    """100 ms of cpu-clock, of which `parse` has 60, and 7 page faults."""
    return (
        MadeRecording()
        .add("main;parse;read", 10**6, count=40)
        .add("main;parse", 10**6, count=20)
        .add("main;print;read", 3 * 10**6, count=10)
        .add("worker;sort;sort", 10**6, thread=1, name=b"pool 1", count=10)
        .add("main;print", 7, event=PAGE_FAULTS)
    )


def waiting_recording():
    """One second of a thread that works, beside eight of the same name that do nothing.

    It computes for 100 ms, is runnable for 50, sleeps for 450 and waits 400 for a lock.
    """
    recording = MadeRecording()
    recording.add("main;compute", MS, thread=9, count=100)
    for name, event, length in (
        ("compute", RUNNABLE, 50),
        ("nap", BLOCKED, 450),
        ("lock", BLOCKED, 400),
    ):
        recording.time += (length - 1) * MS
        recording.add(f"main;{name}", length * MS, thread=9, event=event)
    recording.add("main;compute", 7, thread=9, event=PAGE_FAULTS)
    for thread in range(1, 9):
        recording.add("worker;rest", 990 * MS, thread=thread, event=BLOCKED)
    return recording


def hostile_recording():
    recording = MadeRecording()
    for name in HOSTILE_NAMES:
        recording.add([b"main", name], 1000, name=HOSTILE_THREAD)
    return recording
