"""What makes a level line unlikely in noise."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Floats
from sureline._checks import one_of, positive_number, whole_number
from sureline._curves.curves import Curves
from sureline._tables import level_lines as tables


@runtime_checkable
class CriterionProtocol(Protocol):
    """A criterion written in Python. Subclass `Criterion` to get `&` and `|` on both sides."""

    @property
    def reads(self) -> Collection[str]:
        """What the criterion looks at: `"gradient"`, `"shape"`, or names of your own.

        `&` assumes independence in noise, so it refuses criteria that share a name.
        """

    def log10_tail(self, lines: Curves, image: np.ma.MaskedArray[Any, Any]) -> ArrayLike:
        """For each line, log10 of the chance that noise gives one at least as remarkable."""


type Spelling = tuple[str, object]
type Score = Callable[[CriterionProtocol], Floats]


class Criterion(ABC):
    """Gives criteria `a & b` (both) and `a | b` (either), each of which keeps the bound."""

    @property
    @abstractmethod
    def reads(self) -> Collection[str]: ...

    def __and__(self, other: CriterionLike) -> AllOf:
        return AllOf((self, other))

    def __rand__(self, other: CriterionLike) -> AllOf:
        return AllOf((other, self))

    def __or__(self, other: CriterionLike) -> AnyOf:
        return AnyOf((self, other))

    def __ror__(self, other: CriterionLike) -> AnyOf:
        return AnyOf((other, self))


type CriterionLike = Criterion | CriterionProtocol


class _BuiltIn(Criterion):
    @abstractmethod
    def _spell(self, score: Score) -> Spelling:
        """The criterion as the core takes it. `score` runs the parts written in Python."""


def spell(criterion: CriterionLike, score: Score) -> Spelling:
    if isinstance(criterion, _BuiltIn):
        return criterion._spell(score)
    assert isinstance(criterion, CriterionProtocol)  # `check_criterion` has seen to it
    return "given", score(criterion)


def check_criterion(criterion: object) -> None:
    if isinstance(criterion, type):
        raise TypeError(f"a criterion must be an instance: write {criterion.__name__}()")
    if not isinstance(criterion, _BuiltIn | CriterionProtocol):
        raise TypeError(f"a criterion needs `reads` and `log10_tail`, and {criterion!r} lacks one")


def _reads(criterion: CriterionLike) -> frozenset[str]:
    return frozenset([criterion.reads] if isinstance(criterion.reads, str) else criterion.reads)


@dataclass(frozen=True)
class Contrast(_BuiltIn):
    """The gradient is high all along the line.

    `scales` tests the image and its successive halvings, which finds contours under heavy noise.
    `published=True` is the paper's own rule, for reproducing it: it does not keep the bound.
    """

    scales: int = 1
    published: bool = False

    reads: ClassVar[frozenset[str]] = frozenset({"gradient"})

    def __post_init__(self) -> None:
        object.__setattr__(self, "scales", whole_number("scales", self.scales, 1, _core.MAX_SCALES))
        one_of("published", self.published, (False, True))

    def _spell(self, score: Score) -> Spelling:
        return "contrast", (self.scales, bool(self.published))


@dataclass(frozen=True)
class Regularity(_BuiltIn):
    """The line is smoother all along than those of noise, over one of `lengths` pixels."""

    lengths: Sequence[float] = (10,)

    reads: ClassVar[frozenset[str]] = frozenset({"shape"})

    def __post_init__(self) -> None:
        lengths = np.atleast_1d(self.lengths).tolist()
        shortest = tables.SHORTEST_REGULARITY_LENGTH
        if not lengths or min(positive_number("a length", each) for each in lengths) < shortest:
            raise ValueError(f"lengths must be {shortest} pixels or more, not {self.lengths!r}")
        object.__setattr__(self, "lengths", tuple(sorted(set(lengths))))

    def _spell(self, score: Score) -> Spelling:
        return "regularity", [
            (each, tables.regularity_minus_log10_tails(each)) for each in self.lengths
        ]


@dataclass(frozen=True, repr=False)
class _Combination(_BuiltIn):
    parts: tuple[CriterionLike, ...]

    _kind: ClassVar[str]
    _operator: ClassVar[str]

    def __post_init__(self) -> None:
        flat: list[CriterionLike] = []
        for part in self.parts:
            check_criterion(part)
            flat.extend(part.parts if isinstance(part, type(self)) else [part])
        object.__setattr__(self, "parts", tuple(flat))

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*map(_reads, self.parts))

    def _spell(self, score: Score) -> Spelling:
        return self._kind, [spell(part, score) for part in self.parts]

    def __repr__(self) -> str:
        shown = (f"({part!r})" if isinstance(part, AnyOf) else repr(part) for part in self.parts)
        return f" {self._operator} ".join(shown)


class AnyOf(_Combination):
    """`a | b`: the best of the parts, whose numbers of tests add up."""

    _kind, _operator = "any", "|"


class AllOf(_Combination):
    """`a & b`: the chance that k independent probabilities have a product as small as theirs."""

    _kind, _operator = "all", "&"

    def __post_init__(self) -> None:
        super().__post_init__()
        seen: frozenset[str] = frozenset()
        for reads in map(_reads, self.parts):
            if seen & reads:
                raise ValueError(
                    f"the parts of {self!r} both read {min(seen & reads)!r}, so they are not "
                    "independent and the bound would fail; combine them with | instead"
                )
            seen |= reads
