"""usage: main.py [SUITE [WORD...]]: runs the jobs of a suite whose names hold the words."""

import os
import sys
import tempfile

import commands
import grid
import hooks
import inject
import overhead
import probes
import reading
import record
from timing import print_heading, print_row

SUITES = {
    "record": record.jobs,
    "commands": commands.jobs,
    "overhead": overhead.jobs,
    "probes": probes.jobs,
    "hooks": hooks.jobs,
    "inject": inject.jobs,
    "reading": reading.jobs,
    "unwinding": reading.unwinding_jobs,
}


def main(patterns: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="perflet-bench-") as folder:
        # No tool finds a cache from an earlier day.
        os.chdir(folder)
        os.environ.update(HOME=folder, XDG_CACHE_HOME=f"{folder}/cache")

        if patterns == ["endurance"]:
            overhead.endure()
            return
        if patterns[:1] == ["grid"]:
            grid.print_grid(patterns[1:])
            return

        print_heading()
        for name, jobs in SUITES.items():
            if patterns and name != patterns[0]:
                continue
            for job in jobs():
                if all(pattern in job.name for pattern in patterns[1:]):
                    print_row(job)


if __name__ == "__main__":
    main(sys.argv[1:])
