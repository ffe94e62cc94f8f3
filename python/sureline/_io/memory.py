"""Whether this process may take more memory. Only Linux says; elsewhere the answer is yes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Asking the system costs more than the work on an image that needs less than this.
_SLIGHT_BYTES = 2**27
# For each version of control groups: its root, and its files of the limit and of the use.
_CONTROL_GROUPS = {
    "": ("/sys/fs/cgroup", "memory.max", "memory.current"),
    "memory": ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def fits(size: int) -> bool:
    """Whether so many more bytes are within this process's limits, its container's and the RAM."""
    if sys.platform != "linux":
        return True
    rooms = [*_under_limits(), *(_in_system() if size > _SLIGHT_BYTES else ())]
    return all(size <= room for room in rooms)


def _under_limits() -> Iterator[int]:
    import resource

    for kind, use in (resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData"):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            yield limit - 1024 * _figure(_text("/proc/self/status"), use)


def _in_system() -> Iterator[int]:
    system = _text("/proc/meminfo")
    if available := _figure(system, "MemAvailable"):
        yield 1024 * (available + _figure(system, "SwapFree"))
    for version, group in re.findall(r"^\d+:(memory|):/(.*)", _text("/proc/self/cgroup"), re.M):
        root, limit_file, use_file = _CONTROL_GROUPS[version]
        for folder in (root / each for each in (Path(group), *Path(group).parents)):
            if (limit := _text(folder / limit_file).strip()).isdecimal():
                # The system gives up cached files before it kills anything.
                statistics = _text(folder / "memory.stat")
                cached = _figure(statistics, "active_file") + _figure(statistics, "inactive_file")
                yield int(limit) - int(_text(folder / use_file) or 0) + cached


def _text(path: str | Path) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _figure(text: str, name: str) -> int:
    match = re.search(rf"^{name}:?\s+(\d+)", text, re.M)
    return int(match[1]) if match else 0
