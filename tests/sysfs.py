"""Trees that stand in for /sys, through SYSFS_PATH, and describe PMUs that this machine lacks."""

from pathlib import Path

SOFTWARE, RAW = 1, 4

CORE = {
    "format/event": "config:0-7,32-35",
    "format/umask": "config:8-15",
    "format/inv": "config:23",
    "format/cmask": "config:24-31",
    "format/ldlat": "config1:0-15",
    "events/mem-loads": "event=0xcd,umask=0x1,ldlat=2",
    "events/instructions": "event=0xc0",
}

MEMORY_CONTROLLER = {
    "cpumask": "0",
    "format/event": "config:0-7",
    "format/channel": "config2:4-7",
    "format/filter": "config3:0-63",
    "events/reads": "event=0x04",
    "events/reads.unit": "MiB",
    "events/channel_reads": "event=0x05,channel=?",
}

# The types are far above those of real PMUs.
PLAIN = {
    "cpu": {"type": RAW, **CORE},
    "uncore_imc_0": {"type": 900, **MEMORY_CONTROLLER},
    "uncore_imc_1": {"type": 901, **MEMORY_CONTROLLER, "cpumask": "1"},
    "intel_pt": {"type": 902},
}

HYBRID = {
    "cpu_core": {"type": RAW, "cpus": "0", **CORE, "events/slots": "event=0,umask=4"},
    "cpu_atom": {"type": 910, "cpus": "1", **CORE},
}

# Two kinds of core that really record: their events are the kernel's software events.
WORKING_HYBRID = {
    name: {
        "type": SOFTWARE,
        "cpus": cpu,
        "format/event": "config:0-7",
        "events/ticks": "event=0",
        "caps/pmu_name": name,
    }
    for cpu, name in enumerate(["cpu_core", "cpu_atom"])
}


def sysfs(pmus):
    """Makes the tree in the current directory, and returns the environment that selects it."""
    root = Path("sys").resolve()
    files = {f"devices/system/cpu/{name}": "0-1" for name in ["online", "present", "possible"]}
    for name, pmu in {"software": {"type": SOFTWARE}, **pmus}.items():
        files |= {f"devices/{name}/{file}": text for file, text in pmu.items()}
        link = root / "bus/event_source/devices" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(root / "devices" / name)

    for file, text in files.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(f"{text}\n")
    return {"SYSFS_PATH": str(root)}
