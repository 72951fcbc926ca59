"""Input beyond each limit of docs/limits.md is dealt with quickly, and in little memory."""

import lzma
import os
import struct
from dataclasses import replace
from pathlib import Path

import pytest

from builds import GCC
from made_recordings import PID, SAMPLE_ID_ALL, MadeRecording
from naming import Binary, Names, output_of, stage
from perf_data import (
    ATTR,
    AUXTRACE,
    COMPRESSED,
    EVENT_DESC,
    FEATURE,
    PIPE_HEADER,
    SAMPLE,
    TRACING_DATA,
)

MEGABYTES = 1024
TIME, RAW = 1 << 2, 1 << 10
SOFTWARE, TRACEPOINT = 1, 2


@pytest.fixture
def capped(perflet):
    """perflet, which fails if it takes much memory or processor time."""
    if b"__asan_init" not in perflet.path.read_bytes():
        return perflet.under("prlimit", "--cpu=5", f"--data={MEGABYTES << 20}")

    # The sanitizer reserves terabytes, so only what is touched can be counted.
    options = f"{os.environ['ASAN_OPTIONS']}:hard_rss_limit_mb={MEGABYTES}"
    return replace(perflet, env={"ASAN_OPTIONS": options}).under("prlimit", "--cpu=40")


def record_of(type, body):
    return struct.pack("<IHH", type, 2, 8 + len(body)) + body


def event(kind=SOFTWARE, config=0, fields=TIME):
    return record_of(
        ATTR, struct.pack("<IIQQQQQ16x", kind, 64, config, 1, fields, 0, SAMPLE_ID_ALL)
    )


def write_pipe(*records):
    Path("perf.data").write_bytes(PIPE_HEADER + b"".join(records))


def zstd_of(start, zeros):
    """A frame of `start` and then that many blocks of 128 kB of zeros, which never ends."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + (len(start) << 3).to_bytes(3, "little") + start
    return frame + ((1 << 20 | 2).to_bytes(3, "little") + b"\0") * zeros


def sparse(path, gigabytes):
    Path(path).touch()
    os.truncate(path, gigabytes << 30)


def compiled(target, source, flags="", compiler=GCC):
    Path("made.c").write_text(source)
    return Binary(target(f"{compiler} {flags}", Path("made.c").absolute()))


def names_in_main(capped, binary, *options):
    stage(binary, [binary.symbols()["main"].start])
    return Names.read(capped, *options)


def test_count_beyond_its_section(capped):
    write_pipe(event(), record_of(FEATURE, struct.pack("<QII", EVENT_DESC, 2**32 - 1, 64)))
    assert "does not fit in the 0 bytes left" in capped("script", status=1).stderr


def test_many_events(capped):
    write_pipe(event() * 100_000)
    assert "limit of 48 MB" in capped("report", status=1).stderr


def test_events_that_are_named_again_and_again(capped):
    names = record_of(FEATURE, struct.pack("<QII", EVENT_DESC, 0, 64))
    write_pipe(event() * 30_000, names * 60_000)
    assert "limit of 48 MB" in capped("report", status=1).stderr


@pytest.mark.parametrize(
    "command", [["report"], ["inject", "--decompress", "-i", "perf.data", "-o", "out.data"]]
)
def test_records_out_of_nothing(capped, command):
    backwards = b"".join(record_of(SAMPLE, struct.pack("<Q", time)) for time in (2, 1))
    Path("flood.data").write_bytes(PIPE_HEADER + event() + backwards * 1_000_000)
    capped("inject", "-z9", "-i", "flood.data", "-o", "perf.data")
    assert Path("perf.data").stat().st_size < 20_000
    assert "limit of 16 records for each byte" in capped(*command, status=1).stderr


def test_one_huge_compressed_record(capped):
    trace = record_of(AUXTRACE, struct.pack("<Q32x", 1 << 40))
    write_pipe(event(), record_of(COMPRESSED, zstd_of(trace, 16_000)))
    assert "limit of 64 MB" in capped("script", status=1).stderr


def test_huge_window(capped):
    write_pipe(event(), record_of(COMPRESSED, zstd_of(b"", 1).replace(b"\x58", b"\xa0")))
    assert "too much memory" in capped("script", status=1).stderr


def write_tracepoint(print_format):
    def counted(text):
        return struct.pack("<Q", len(text)) + text

    format = (
        "name: one\nID: 1\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
        f"\tfield:u16 n;\toffset:2;\tsize:2;\tsigned:0;\n\nprint fmt: {print_format}\n"
    )
    data = b"\x17\x08\x44tracing0.6\0" + struct.pack("<BBI", 0, 8, 4096)
    data += b"header_page\0" + counted(b"") + b"header_event\0" + counted(b"")
    data += struct.pack("<II5sI", 0, 1, b"test", 1) + counted(format.encode()) + bytes(16)
    data += bytes(-len(data) % 8)
    write_pipe(
        event(TRACEPOINT, 1, TIME | RAW),
        record_of(TRACING_DATA, struct.pack("<I4x", len(data))) + data,
        record_of(SAMPLE, struct.pack("<QIHH", 1, 4, 1, 7)),
    )


@pytest.mark.parametrize("opening, closing", [("(", ")"), ("1 * ", ""), ("- ", ""), ("(int)", "")])
def test_nesting_in_a_print_format(capped, opening, closing):
    write_tracepoint(f'"<%hu>", {opening * 200}REC->n{closing * 200}')
    assert capped("script", "-F", "trace").stdout.strip() == "<7>"

    write_tracepoint(f'"<%hu>", {opening * 200_000}REC->n{closing * 200_000}')
    assert capped("script", "-F", "trace").stdout.strip() == "[FAILED TO PARSE] n=7"


def test_width_in_a_print_format(capped):
    write_tracepoint('"%2000000000d", REC->n')
    assert capped("script", "-F", "trace").stdout.strip() == "[FAILED TO PARSE] n=7"


def drawn(capped, reading):
    for name in ("graph.html", "graph.svg"):
        capped("flamegraph", *reading, "-o", name)
    return Path("graph.svg").read_text()


def test_longest_stack(capped):
    reading = MadeRecording().add([b"f%d" % n for n in range(8100)], 1).write()
    for command in (["report", "--no-children"], ["export", "--format", "folded"]):
        assert "f8099" in capped(*command, *reading).stdout
    assert "f0" in drawn(capped, reading)


def test_forks_of_a_call_graph(capped):
    recording = MadeRecording()
    for depth in range(1, 2100):
        recording.add([b"deeper"] * depth, 1)
    reading = [*recording.write(), "--no-children", "--percent-limit", 0]
    assert "forks more than 2000 times" in capped("report", *reading, status=1).stderr
    assert "deeper" in capped("report", *reading, "--max-stack", 100).stdout


def test_huge_perf_map(capped):
    reading = MadeRecording().add("main", 1).write()
    sparse(f"symfs/tmp/perf-{PID}.map", 5)
    assert "exceeds the limit of 4 GB" in capped("script", *reading).stderr


@pytest.mark.parametrize("brackets", [b"<>", b"()"])
def test_brackets_in_a_name(capped, brackets):
    name = b"a::b" + brackets[:1] * 20_000 + b"c::d" + brackets[1:] * 20_000
    reading = MadeRecording().add([name], 1).write()
    assert "a::b" in drawn(capped, reading)


def base_36(number):
    return "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number]


def doubling_cpp_symbol(levels):
    return "_Z1f1p" + "".join(f"S_IS{n}_S{n}_E" for n in ["", *map(base_36, range(levels))])


def doubling_rust_symbol(levels):
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    symbol, start = "INvC1a1fTllE", 8
    for _ in range(levels):
        earlier = f"B{digits[(start - 1) // 62]}{digits[(start - 1) % 62]}_"
        symbol, start = f"{symbol}T{earlier}{earlier}E", len(symbol)
    return f"_R{symbol}E"


@pytest.mark.parametrize("doubling", [doubling_cpp_symbol, doubling_rust_symbol])
def test_symbols_that_double(capped, target, doubling):
    modest, huge = doubling(6), doubling(36)
    binary = compiled(target, f"void {modest}() {{}} void {huge}() {{}} int main() {{}}", "-O0")
    stage(binary, [binary.symbols()[name].start for name in (modest, huge)])
    long_name, symbol = Names.read(capped).symbols
    assert len(long_name) > 10 * len(modest) and symbol == huge


def test_section_that_claims_to_expand(capped, target):
    binary = compiled(target, "int main() {}", "-Wl,--compress-debug-sections=zlib -g3")
    image = bytearray(binary.path.read_bytes())
    listing = output_of("readelf", "-SW", binary.path)
    offset = next(row.split("]")[1].split()[3] for row in listing.splitlines() if "_str  " in row)
    struct.pack_into("<Q", image, int(offset, 16) + 8, 1 << 36)
    binary.path.write_bytes(image)

    names = names_in_main(capped, binary, "-F", "+srcline")
    assert names.symbols == ["main"] and "expand more than 1100 times" in names.stderr


def test_mini_debug_information_that_expands(capped, target):
    built = compiled(target, "int main() {}")
    Path("zeros.xz").write_bytes(lzma.compress(bytes(64 << 20), preset=0))
    output_of("objcopy", "--strip-all", "--add-section=.gnu_debugdata=zeros.xz", built.path, "copy")
    stage(Binary("copy"), [built.symbols()["main"].start])
    names = Names.read(capped, "-v")
    assert names.symbols == [None] and "expands more than 200 times" in names.stderr


def test_nesting_in_debug_information(capped, target):
    binary = compiled(target, "int main() " + "{ int a = 1; " * 1100 + "}" * 1100, "-O0")
    names = names_in_main(capped, binary, "--inline")
    assert names.symbols == ["main"] and "nest more than 1000 deep" in names.stderr


def test_nesting_in_a_type(capped, target):
    members = "struct { " * 1100 + "int x;" + "};" * 1100
    source = f"struct deep {{ {members} }}; void f(struct deep* p) {{}} int main() {{}}"
    binary = compiled(target, source, compiler="gcc-12 -g")  # GCC 16 takes minutes.
    assert "more than 1000 others" in capped("list", "-x", binary.path, "f", status=1).stderr


@pytest.mark.root
@pytest.mark.parametrize(
    "arguments, more, phrase",
    [
        ("(" * 50_000 + "argc" + ")" * 50_000, [], "longer than 512 characters"),
        ("argc " * 20_000, [], "more than 256 arguments"),
        ("argc", ["--filter", "!" * 100_000 + "argc"], "more than 2000 tokens"),
    ],
    ids=["expression", "arguments", "filter"],
)
def test_long_probes(capped, program, arguments, more, phrase):
    probe = f"exec={program('spin')};main {arguments}"
    assert phrase in capped("record", "-e", probe, *more, "true", status=(1, 2)).stderr


def test_nested_groups(capped):
    stderr = capped("record", "-e", "{" * 50_000 + "cs" + "}" * 50_000, "true", status=2).stderr
    assert "a group cannot hold another" in stderr


@pytest.mark.root
@pytest.mark.parametrize("name", ["huge.c", "huge.o"])
def test_huge_scriptlet(capped, name):
    sparse(name, 5)
    assert "limit of 64 MB" in capped("record", "-e", name, "true", status=1).stderr


@pytest.mark.root
def test_huge_global(capped):
    Path("huge.c").write_text("char room[2000 << 20];")
    stderr = capped("record", "-e", "huge.c", "true", status=1).stderr
    assert "`.bss` exceeds the limit of 256 MB" in stderr
