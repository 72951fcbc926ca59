"""`perflet inject`: layouts, sections, compression, and output that is whole or absent."""

import os
import re
import signal
import stat
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness import wait_until
from perf_data import (
    AUXTRACE,
    AUXTRACE_INDEX,
    BUILD_ID_RECORD,
    COMM,
    COMPRESSED,
    COMPRESSION,
    DIR_FORMAT,
    HOSTNAME,
    SAMPLE,
    TRACING_DATA,
    PerfData,
    manifest,
    padded,
)
from scripts import count_in

RECORD = ["record", "-q", "--no-bpf-event", "-e", "cpu-clock:u"]


def sample_count(perflet, path):
    return count_in(perflet("report", "--stats", "-f", "-i", path).stdout, "SAMPLE")


def printed(perf, path):
    """What perf makes of a recording, or None if it fails to read it."""
    content = Path(path).read_bytes() if Path(path).is_file() else b""
    # perf steps over a hardware trace in the pipe layout only if it comes through a real pipe.
    source, piped = ("-", content) if content[8:9] == b"\x10" else (path, None)
    result = perf("script", "-f", "--no-inline", "-i", source, input=piped, text=False, status=None)
    is_read = result.returncode == 0 and "failed" not in result.stderr
    return result.stdout.decode(errors="replace") if is_read else None


def to_pipe(perflet, source, *options):
    result = perflet("inject", "-f", "-i", source, *options, text=False)
    Path("out.pipe").write_bytes(result.stdout)
    return result


@pytest.fixture
def recording(new_perf, program):
    new_perf(*RECORD, "-o", "in.data", program("spin"), 50)
    return "in.data"


def assert_same_content(before, after, left_out=()):
    assert after.order == before.order
    assert after.attributes == before.attributes
    assert after.body == before.body
    for number, section in before.features.items():
        if number != AUXTRACE_INDEX and number not in left_out:
            assert after.features.get(number) == section, number


def test_corpus_to_files(perflet, perfs, corpus):
    compared = 0
    for row in manifest(corpus):
        source = corpus / row["path"]
        assert perflet("inject", "-f", "-i", source, "-o", "out.data").stderr == ""
        before, after = PerfData.read(source), PerfData.read("out.data")
        assert_same_content(before, after)
        assert before.is_pipe or after.features.keys() == before.features.keys()
        assert sample_count(perflet, "out.data") == int(row["samples"])

        for perf in perfs:
            if (expected := printed(perf, source)) is not None:
                assert printed(perf, "out.data") == expected, row["path"]
                compared += 1
    assert compared > 80


def test_corpus_through_a_pipe(perflet, new_perf, corpus):
    for row in manifest(corpus):
        source = corpus / row["path"]
        named = re.findall(r"feature section (\d+)", to_pipe(perflet, source).stderr)
        perflet("inject", "-o", "back.data", input=Path("out.pipe").read_bytes(), text=False)

        before, after = PerfData.read(source), PerfData.read("back.data")
        if "type-66-payload" in row["traits"]:
            # Its tracing data was a record, and is now where perf wants it.
            before.records = [record for record in before.records if record[1] != TRACING_DATA]
        assert_same_content(before, after, left_out=[int(number) for number in named])
        if "AUXTRACE" not in row["traits"] and (expected := printed(new_perf, source)):
            assert printed(new_perf, "out.pipe") == expected, row["path"]
        assert (
            perflet("script", "-i", "out.pipe").stdout
            == perflet("script", "-f", "-i", source).stdout
        )


def test_corpus_compressed_and_back(perflet, new_perf, corpus):
    for row in manifest(corpus):
        source = corpus / row["path"]
        perflet("inject", "-f", "--decompress", "-i", source, "-o", "plain.data")
        perflet("inject", "-f", "-z", "-i", source, "-o", "small.data")
        perflet("inject", "--decompress", "-i", "small.data", "-o", "back.data")

        plain, small = PerfData.read("plain.data"), PerfData.read("small.data")
        assert plain.count(SAMPLE) == int(row["samples"]) and COMPRESSION not in plain.features
        assert small.count(SAMPLE) == 0 and small.count(COMPRESSED) > 0
        assert Path("back.data").read_bytes() == Path("plain.data").read_bytes()
        if (expected := printed(new_perf, "plain.data")) is not None:
            assert printed(new_perf, "small.data") == expected, row["path"]


def test_perf_reports_on_a_pipe_with_foreign_sections(perflet, perf, corpus):
    piped = to_pipe(perflet, corpus / "simpleperf/perf_with_add_counter.data").stdout
    result = perf("report", "--stdio", "-i", "-", input=piped, text=False)
    assert b"Samples: " in result.stdout and "failed" not in result.stderr


def test_auxtrace_index_follows_the_records(perflet, corpus):
    for row in manifest(corpus):
        if "AUXTRACE" not in row["traits"]:
            continue
        to_pipe(perflet, corpus / row["path"], "-z")
        perflet("inject", "-i", "out.pipe", "-o", "out.data")

        after = PerfData.read("out.data")
        places = [(offset, 48) for offset, type, _ in after.records if type == AUXTRACE]
        assert (
            places and list(struct.iter_unpack("QQ", after.features[AUXTRACE_INDEX][8:])) == places
        )


@pytest.mark.parametrize("options", [[], ["-z"], ["--pid", "7"]])
def test_big_endian(perflet, new_perf, options):
    features = {HOSTNAME: struct.pack(">I", 8) + padded("sparc"), 200: b"unknown"}
    big = PerfData(order=">", features=features)
    ip_tid_time, sample_id_all = 7, 0x20 << 40
    big.attributes = [struct.pack(">IIQQQQQ16x", 1, 64, 0, 1000, ip_tid_time, 0, sample_id_all)]
    big.add(COMM, struct.pack(">II8sIIQ", 7, 7, b"worker", 7, 7, 1))
    for step in range(1, 50):
        big.add(SAMPLE, struct.pack(">QIIQ", 0x1000 + step, 7, 7, step * 1000))
    Path("big.data").write_bytes(big.as_file())

    assert to_pipe(perflet, "big.data", *options).stdout.startswith(b"2ELIFREP")
    perflet("inject", "--decompress", "-i", "out.pipe", "-o", "back.data")
    assert_same_content(PerfData.read("big.data"), PerfData.read("back.data"))
    assert printed(new_perf, "back.data").count("worker") == 49


@pytest.mark.root
def test_tracepoints_through_a_live_pipe(perflet, new_perf, perfs, epoll_calls):
    event = "syscalls:sys_enter_epoll_pwait"
    piped = new_perf.with_tracefs(
        *RECORD[:3], "-e", event, "-o", "-", epoll_calls, 111, text=False
    ).stdout
    perflet("inject", "-o", "out.data", input=piped, text=False)
    to_pipe(perflet, "out.data")
    for perf in perfs:
        for path in ["out.data", "out.pipe"]:
            assert printed(perf, path).count("epfd: 0x") == 111


@pytest.mark.parametrize("options", [[], ["-z"], ["--pid", "7"]])
def test_more_than_is_written_at_once(perflet, options):
    large = PerfData(attributes=[struct.pack("IIQQQQQ16x", 1, 64, 0, 1, 0x407, 0, 1 << 18)])
    for step in range(1, 6000):
        raw = step.to_bytes(4, "little") * 1001
        large.add(SAMPLE, struct.pack("QIIQI", step, 7, 7, step, len(raw)) + raw)
    Path("large.data").write_bytes(large.as_file())

    piped = to_pipe(perflet, "large.data", *options).stdout
    perflet("inject", "--decompress", "-o", "back.data", input=piped, text=False)
    assert PerfData.read("back.data").body == large.body


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_threads_directory(perflet, new_perf, perfs, program, options):
    both_cpus = f"for cpu in 0 1; do taskset -c $cpu {program('spin')} 30; done"
    new_perf(*RECORD, "--threads", *options, "-o", "threads", "sh", "-c", both_cpus)
    perflet("inject", "-i", "threads", "-o", "out.data")

    assert DIR_FORMAT not in PerfData.read("out.data").features
    assert sample_count(perflet, "out.data") == sample_count(perflet, "threads") > 100
    assert printed(new_perf, "out.data") == printed(new_perf, "threads")
    assert printed(perfs[0], "out.data")
    assert "name the folder" in perflet("inject", "-i", "threads/data", "-o", "x", status=1).stderr


def tree(folder):
    return {
        path.relative_to(folder): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in Path(folder).rglob("*")
        if path.name != "data"
    }


@pytest.fixture
def kcore_recording(recording):
    folder = Path("in $(touch owned); 'é\"")
    for name in ["kcore_dir", "kcore_dir__4242"]:
        (folder / name).mkdir(parents=True, mode=0o700)
        for file, mode in [("kallsyms", 0o444), ("modules", 0o640), ("kcore", 0o400)]:
            (folder / name / file).write_text(f"{name} {file}\n" if file == "kcore" else "")
            (folder / name / file).chmod(mode)
    os.rename(recording, folder / "data")
    return folder


def test_kcore_folders_are_copied(perflet, new_perf, kcore_recording):
    for _ in range(3):
        perflet("inject", "-i", kcore_recording, "-o", "out *")
    assert sorted(os.listdir()) == [kcore_recording.name, "out *", "out *.old"]
    assert tree("out *") == tree(kcore_recording)
    assert (
        printed(new_perf, "out *").splitlines() == printed(new_perf, kcore_recording).splitlines()
    )


def test_kcore_folders_cannot_go_through_a_pipe(perflet, kcore_recording):
    stderr = to_pipe(perflet, kcore_recording).stderr
    assert "kcore_dir is left behind" in stderr and "kcore_dir__4242 is left behind" in stderr


def test_in_place(perflet, kcore_recording):
    before = tree(kcore_recording), sample_count(perflet, kcore_recording)
    for path in [kcore_recording / "data", f"{kcore_recording}/"]:
        perflet("inject", "-z", "-i", path, "-o", path)
        Path(kcore_recording, "data.old").unlink(missing_ok=True)
        assert (tree(kcore_recording), sample_count(perflet, kcore_recording)) == before


def test_input_that_is_the_outputs_backup_is_spared(perflet, recording):
    os.rename(recording, "out.data.old")
    Path("out.data").write_text("earlier")
    before = Path("out.data.old").read_bytes()
    perflet("inject", "-i", "out.data.old", "-o", "out.data")
    assert Path("out.data.old").read_bytes() == before and sample_count(perflet, "out.data") > 0
    assert sorted(os.listdir()) == ["out.data", "out.data.old"]


def test_output_inside_the_input_is_refused(perflet, kcore_recording):
    inside = kcore_recording / "kcore_dir/out"
    assert (
        "inside the recording"
        in perflet("inject", "-i", kcore_recording, "-o", inside, status=1).stderr
    )


def test_ids_in_a_pipe_are_not_taken_for_fields(perflet, perf, recording):
    def attributes(**source):
        text = perf("evlist", "-v", "-i", "-" if source else recording, text=False, **source).stdout
        return re.sub(rb"^\S+|size: \d+", b"", text)

    perf(*RECORD, "-g", "-o", recording, "true")
    assert attributes(input=to_pipe(perflet, recording).stdout) == attributes()


def test_recording_without_records_is_finished(perflet, recording):
    os.truncate(recording, PerfData.read(recording).records[0][0])
    perflet("inject", "-i", recording, "-o", "out.data")
    assert perflet("script", "-i", "out.data").stderr == ""


def test_sample_that_is_too_short_is_an_error(perflet, recording):
    piped = to_pipe(perflet, recording).stdout
    short = struct.pack("IHH3Q", SAMPLE, 2, 32, 0, 0, 0)
    stderr = perflet("inject", "-o", "out.data", input=piped + short, text=False, status=1).stderr
    assert f"offset {len(piped):#x}: bad SAMPLE record" in stderr


def test_header_cannot_grow_without_end(perflet, recording):
    build_id = struct.pack("IHH", BUILD_ID_RECORD, 2, 4000).ljust(4000, b"\0")
    flood = to_pipe(perflet, recording).stdout + build_id * 15_000
    assert (
        "limit of 48 MB"
        in perflet("report", "--stats", "-i", "-", input=flood, text=False, status=1).stderr
    )


def test_another_folder_is_never_replaced(perflet, recording):
    Path("work").mkdir()
    Path("work/thesis").touch()
    assert "not a recording" in perflet("inject", "-i", recording, "-o", "work", status=1).stderr
    assert os.listdir("work") == ["thesis"]


def test_perf_stat_record(perflet, new_perf):
    new_perf("stat", "record", "-e", "task-clock:u,page-faults:u", "-o", "stat.data", "true")
    to_pipe(perflet, "stat.data")
    perflet("inject", "-i", "out.pipe", "-o", "out.data")
    assert_same_content(PerfData.read("stat.data"), PerfData.read("out.data"))

    reports = [new_perf("stat", "report", "-i", path).stderr for path in ["stat.data", "out.data"]]
    assert "page-faults" in reports[0] and reports[0] == reports[1]


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_killed_recording_becomes_readable(perflet, new_perf, program, options):
    recorder = new_perf.start(
        *RECORD, *options, "-m", 1, "-o", "killed.data", program("spin"), 60000
    )
    wait_until(lambda: os.path.exists("killed.data") and os.path.getsize("killed.data") >= 8000)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()

    assert "not finished" in perflet("inject", "-i", "killed.data", "-o", "out.data").stderr
    assert (
        len(printed(new_perf, "out.data").splitlines()) == sample_count(perflet, "killed.data") > 50
    )


@pytest.fixture
def earlier_output():
    """Checks that a failed run has changed nothing."""
    Path("out.data").write_text("earlier")
    yield
    assert Path("out.data").read_text() == "earlier"
    assert not [name for name in os.listdir() if name.startswith((".", "out.data."))]


def test_damage_leaves_no_output(perflet, recording, earlier_output):
    offset = PerfData.read(recording).records[-5][0]
    with open(recording, "r+b") as file:
        file.seek(offset + 6)
        file.write(bytes(2))
    assert (
        f"offset {offset:#x}"
        in perflet("inject", "-i", recording, "-o", "out.data", status=1).stderr
    )


def test_no_room_leaves_no_output(perflet, recording, earlier_output):
    cramped = perflet.under("prlimit", "--fsize=2000")
    stderr = cramped("inject", "-i", recording, "-o", "out.data", status=1).stderr
    assert stderr == "error: cannot write out.data: File too large\n"


@pytest.mark.root
def test_full_disk_keeps_the_input(perflet, tool, recording):
    script = """
        mkdir disk && mount -t tmpfs -o size=$(($(stat -c %s in.data) + 4096)) none disk &&
        cp in.data disk && ! "$1" inject -i disk/in.data -o disk/in.data &&
        cmp in.data disk/in.data && ls -A disk
    """
    result = tool("unshare")("-m", "sh", "-c", script, "-", perflet.path)
    assert "No space left" in result.stderr and result.stdout == "in.data\n"


def test_kill_leaves_no_output(perflet, recording, earlier_output):
    piped = to_pipe(perflet, recording).stdout
    running = perflet.start("inject", "-o", "out.data", stdin=subprocess.PIPE, text=False)
    running.stdin.write(piped + piped[-8:] * 100_000)
    running.kill()
    assert running.wait() == -signal.SIGKILL


def test_output_is_private_and_the_previous_is_kept(perflet, recording):
    Path("out.data").write_text("earlier")
    perflet("inject", "-i", recording, "-o", "out.data")
    assert stat.S_IMODE(os.stat("out.data").st_mode) == 0o600
    assert Path("out.data.old").read_text() == "earlier"


def test_progress_on_a_terminal(perflet, recording):
    terminal, far_end = os.openpty()
    piped = to_pipe(perflet, recording).stdout
    running = perflet.start(
        "inject", "-o", "out.data", stdin=subprocess.PIPE, stderr=far_end, text=False
    )
    running.stdin.write(piped[:-8])
    running.stdin.flush()
    time.sleep(1)
    running.finish(input=piped[-8:])
    assert re.search(rb"rewriting: [\d.]+ kB", os.read(terminal, 4096))


@pytest.mark.parametrize(
    "option", ["--itrace", "--strip", "-s", "--guest-data=x", "--vm-time-correlation"]
)
def test_perfs_other_options_are_refused(perflet, option):
    assert (
        f"`{option.split('=')[0]}` is not supported" in perflet("inject", option, status=2).stderr
    )
