"""The three things, besides processes, that a plugin can register."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol

from overbank.api.types import Array, Features, Kind

if TYPE_CHECKING:
    from numpy.random import Generator

    from overbank.api.grid import Grid


class Site(Protocol):
    """The place whose factors are being derived. Every array is on `grid`; change none."""

    @property
    def grid(self) -> Grid: ...

    @property
    def layers(self) -> Mapping[str, Array]:
        """The user's own layers, by name."""

    def factor(self, name: str) -> Array:
        """Another registered factor's values, computed once."""

    def once[Value](self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        """`function(site, *arguments)`, computed once however many factors ask for it."""

    def note(self, message: str) -> None:
        """Tell the user something that bears on the result."""


@dataclass(frozen=True)
class Factor:
    """A layer derived from terrain. `compute` takes a `Site` and gives an array on its grid."""

    name: str
    compute: Callable[[Any], Array]
    description: str
    units: str
    source: str
    kind: Kind = "continuous"


def factor(
    *, units: str, source: str, kind: Kind = "continuous"
) -> Callable[[Callable[[Any], Array]], Factor]:
    """Declare a function as a factor, which takes the function's name and docstring."""

    def declare(compute: Callable[[Any], Array]) -> Factor:
        return Factor(compute.__name__, compute, inspect.getdoc(compute) or "", units, source, kind)

    return declare


@dataclass(frozen=True)
class Candidates:
    """What a sampler is given.

    In cross-validation it is of the training folds only, so that nothing learned from it can leak
    into the score. Both tables are even draws, with a column per factor.
    """

    floods: Features
    background: Features
    count: int
    generator: Generator
    parameters: Mapping[str, float]
    prevalence: float
    """The floods' true share of the surveyed cells."""
    flood_places: Array
    """The x and y of the known flood cells, which may be more than `floods` holds."""


@dataclass(frozen=True)
class Sampler:
    """A way to choose non-flood points. `choose` returns at most `count` rows of `background`."""

    name: str
    choose: Callable[[Candidates], Features]
    description: str
    parameters: Mapping[str, float] = field(default_factory=dict)
    """Its settings, with their defaults."""
    natural: bool = False
    """Whether it wants the two classes in their true shares, whatever ratio was asked for."""


type Task = Literal["classification", "regression"]
type Predictor = Callable[[Array], Array]


@dataclass(frozen=True)
class Training:
    """What a learner is given to fit."""

    features: Array
    """A float32 matrix with a row per sample and nothing missing."""
    target: Array
    """1 for flood and 0 for not in classification; any number in regression."""
    task: Task
    parameters: Mapping[str, Any]
    seed: int
    groups: Array | None
    """Each row's spatial block, if known. Keep a block together in any inner cross-validation."""
    learners: Mapping[str, Learner]
    note: Callable[[str], None]
    only_ranked: bool = False
    """Whether only the order of the scores will count, so that calibrating them can be skipped."""

    def rows(self, which: Array) -> Training:
        """The same, with only some of the samples."""
        groups = None if self.groups is None else self.groups[which]
        return replace(
            self, features=self.features[which], target=self.target[which], groups=groups
        )


@dataclass(frozen=True)
class Saved:
    """What a learner is given to load. The arrays may come from a user's file: trust none."""

    arrays: Mapping[str, Array]
    task: Task
    width: int
    """The number of feature columns."""
    learners: Mapping[str, Learner]


@dataclass(frozen=True)
class Learner:
    """A way to fit a model.

    `fit` returns the model as plain numeric arrays. `load` turns those into a function from a
    feature matrix to a value per row: in classification, a score from 0 to 1. Both are called
    from several threads at once. A `ValueError` from either is reported as the user's fault.
    """

    name: str
    fit: Callable[[Training], dict[str, Array]]
    load: Callable[[Saved], Predictor]
    description: str
    tasks: tuple[Task, ...] = ("classification", "regression")
    space: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values of each parameter that a search tries, unless the user gives others."""
