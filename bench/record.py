"""Recording: the time to start and stop, and the cost of each event."""

from collections.abc import Iterator

from recorders import EPOLL, bpftrace, calls, forget_objects, perf_records, perflet_record, settle
from timing import CHECKOUT, Job

EVERY_OTHER = CHECKOUT / "src/selftest/every_other.bpf.c"
EVERY_OTHER_IN_BPFTRACE = (
    f"tracepoint:{EPOLL} /pid == cpid/ {{ @keep = 1 - @keep; if (@keep) {{ @kept = count(); }} }}"
)


def settle_and_forget() -> None:
    forget_objects()
    settle()


def jobs() -> Iterator[Job]:
    yield Job("record -- true", perflet_record("true"), perf_records("true"), prepare=settle)

    # perf 6.12 has no scriptlets, and perf 6.1 is faster without one, so both keep every call.
    few = calls(111)
    ours = perflet_record("-e", EVERY_OTHER, *few)
    peers = perf_records("-e", EPOLL, *few) | bpftrace(EVERY_OTHER_IN_BPFTRACE, few)
    yield Job("record 56 of 111 calls, from C source", ours, peers, prepare=settle_and_forget)
    yield Job("record 56 of 111 calls, cached", ours, peers, prepare=settle)
    yield Job(
        "record 56 of 111 calls, from C source, back to back",
        ours,
        peers,
        prepare=forget_objects,
        in_a_row=True,
    )
    yield Job("record 56 of 111 calls, cached, back to back", ours, peers, in_a_row=True)

    many = calls(2_000_000)
    yield Job(
        "record 2 million tracepoint hits",
        perflet_record("-e", EPOLL, *many),
        perf_records("-e", EPOLL, *many),
        runs=5,
        prepare=settle,
    )
    yield Job(
        "record none of 2 million hits, by a filter",
        perflet_record("-e", CHECKOUT / "bench/low_descriptors.bpf.c", *many),
        perf_records("-e", EPOLL, "--filter", "epfd < 3", *many)
        | bpftrace(f"tracepoint:{EPOLL} /pid == cpid && args->epfd < 3/ {{ @ = count(); }}", many),
        prepare=settle,
    )
