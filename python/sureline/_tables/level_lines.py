"""Laws learnt on the level lines of white noise, by `tools/learn_level_line_tables.py`."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

SHORTEST_REGULARITY_LENGTH = 3
PATH = Path(__file__).with_name("level_lines.json")


@cache
def _tables() -> dict[str, Any]:
    import json

    tables: dict[str, Any] = json.loads(PATH.read_text(encoding="utf-8"))
    return tables


@cache
def regularity_minus_log10_tails(length: float) -> list[float]:
    """-log10 P(R >= r) for r in equal steps from 0, as (count + 1) / (total + 1).

    Between two learnt lengths the shorter one's law is used. Noise is more regular over it, so
    that errs on the safe side.
    """
    laws = _tables()["regularity"]
    counts = np.array(laws[max((key for key in laws if int(key) <= length), key=int)])
    reaching = np.cumsum(counts[::-1])[::-1]
    minus_log10_tails: list[float] = np.log10((reaching[0] + 1) / (reaching + 1)).tolist()
    return minus_log10_tails


def length_counts() -> list[int]:
    """How many lines had each number of independent points, ceil(length / 2), from 0 on."""
    counts: list[int] = _tables()["length"]
    return counts
