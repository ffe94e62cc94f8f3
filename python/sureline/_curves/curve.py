"""One curve, as indexing and iteration give it."""

from dataclasses import dataclass
from typing import Any

from sureline._arrays import Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """One curve of a `Curves`, whose attributes it shares."""

    xy: Floats
    """`(n, 2)` points as (column, row)."""
    closed: bool
    length: float
    area: float
    signed_area: float
    polarity: int
    log10_nfa: float
    salience: float
    level: float
    source: int
    parent: int
    depth: int
    hole_of: int
    truncated: bool
    contrast: Floats
    blur: Floats
    position_error: Floats
    columns: dict[str, Any]
    """Its values of the columns that `with_columns` added. Each is also an attribute."""

    @property
    def rc(self) -> Floats:
        """The points as (row, column), the order in which NumPy indexes an image."""
        return self.xy[:, ::-1]

    def __len__(self) -> int:
        return len(self.xy)

    def __repr__(self) -> str:
        kind = "closed" if self.closed else "open"
        return f"<Curve: {kind}, {len(self)} points, length {self.length:.4g}>"
