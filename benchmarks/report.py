"""The timer, the gauge of memory and the table printer that every benchmark uses."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path


def in_turn(
    *calls: Callable[[], object],
    runs: tuple[int, int] = (2, 15),
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """The best time of each call. They take turns, so that a slow spell hits all alike.

    Each has between so many `runs`, and stops once it has had a third of a second. The first few
    pay for fresh memory, so 4 get a second.
    """
    times: list[list[float]] = [[] for _ in calls]
    for run in range(runs[1]):
        for call, own in zip(calls, times, strict=True):
            if run < runs[0] or sum(own) < (1 if run < 4 else 1 / 3):
                start = clock()
                call()
                own.append(clock() - start)
    return [min(own) for own in times]


def seconds(call: Callable[..., object], *arguments: object) -> float:
    return in_turn(partial(call, *arguments))[0]


def with_peak_bytes[T](call: Callable[[], T]) -> tuple[T, int]:
    """A call's result, and the most memory that it added to the process. It needs Linux."""

    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS:")
    return call(), 1024 * (kilobytes("VmHWM:") - before)


def header(*cells: object) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    shown = (f"{round(cell, 3):g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)
