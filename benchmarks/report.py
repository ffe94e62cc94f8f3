"""The timer and the table printer that every benchmark uses."""

import time
from collections.abc import Callable


def seconds(call: Callable[..., object], *arguments: object) -> float:
    """The best of 2 to 15 runs. The first few pay for fresh memory, so 5 get more time."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 15 and sum(times) < (3 if len(times) < 5 else 0.5)):
        start = time.perf_counter()
        call(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def header(*cells: object) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    shown = (f"{round(cell, 3):g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)
