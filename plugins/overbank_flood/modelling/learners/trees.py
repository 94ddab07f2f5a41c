"""Any ensemble of trees as one set of arrays, and its evaluation."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from overbank.api import Array, Saved
from overbank_flood.compute import at, kernel
from overbank_flood.modelling.learners.margin import Margin

BLOCK = 256


class Tree(NamedTuple):
    """Nodes numbered from the root, 0. A row goes left if its feature is at most the threshold."""

    left: Array
    """-1 at a leaf."""
    right: Array
    feature: Array
    threshold: Array
    value: Array
    cover: Array
    """The weight of training samples that reached the node."""


@dataclass(frozen=True)
class Trees(Margin):
    """The output is `start` plus a leaf's value from each tree, through a sigmoid if `logistic`."""

    left: Array
    right: Array
    feature: Array
    threshold: Array
    value: Array
    cover: Array
    roots: Array
    start: Array
    logistic: Array

    @classmethod
    def join(cls, trees: Sequence[Tree], start: float, *, logistic: bool) -> Self:
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        nodes = Tree(*map(np.concatenate, zip(*trees, strict=True)))
        shift, leaf = np.repeat(roots, sizes), nodes.left < 0
        return cls(
            left=np.where(leaf, -1, nodes.left + shift).astype(np.int32),
            right=np.where(leaf, -1, nodes.right + shift).astype(np.int32),
            feature=np.where(leaf, 0, nodes.feature).astype(np.int32),
            threshold=np.where(leaf, 0, nodes.threshold).astype(np.float32),
            value=np.where(leaf, nodes.value, 0).astype(float),
            cover=nodes.cover.astype(np.float32),
            roots=roots.astype(np.int32),
            start=np.array(start, float),
            logistic=np.array(logistic),
        )

    @property
    def arrays(self) -> dict[str, Array]:
        return asdict(self)

    def checked(self, width: int) -> Self:
        """The kernels do not check their indices, and a model may come from anywhere."""
        nodes = np.arange(len(self.left))
        inner = self.left >= 0
        parts = self.left, self.right, self.feature, self.threshold, self.value, self.cover
        children = np.concatenate([self.roots, self.left[inner], self.right[inner]])
        sound = (
            all(part.shape == nodes.shape for part in parts)
            and all(part.dtype == np.int32 for part in (*parts[:3], self.roots))
            and np.array_equal(np.sort(children), nodes)
            and (np.minimum(self.left, self.right) > nodes)[inner].all()
            and ((self.feature >= 0) & (self.feature < width)).all()
            and np.isfinite(self.threshold).all()
            and self.roots.ndim == 1
        )
        if not sound:
            raise ValueError("its trees are malformed")
        return self

    def margin(self, features: Array) -> Array:
        total = np.full(len(features), self.start.item())
        _walk(
            np.ascontiguousarray(features, np.float32),
            *self._branches,
            self.value,
            self.roots,
            total,
        )
        return total

    def each(self, features: Array) -> Array:
        """Each tree's own value, in a row for each tree."""
        values, rows = (
            np.zeros((len(self.roots), len(features))),
            np.ascontiguousarray(features, np.float32),
        )
        for tree, total in enumerate(values):
            _walk(rows, *self._branches, self.value, self.roots[tree : tree + 1], total)
        return values

    @cached_property
    def _branches(self) -> tuple[Array, Array, Array]:
        """A leaf leads to itself, so that the walk needs no test for one."""
        nodes = np.arange(len(self.left))[:, np.newaxis]
        children = np.column_stack([self.left, self.right])
        children = np.where(children[:, :1] < 0, nodes, children).astype(np.uint32)
        return children, self.feature.astype(np.uint32), self.threshold.astype(np.float32)


def load(saved: Saved) -> Trees:
    return Trees(**{each.name: saved.arrays[each.name] for each in fields(Trees)}).checked(
        saved.width
    )


@kernel
def _walk(
    features: Array,
    children: Array,
    feature: Array,
    threshold: Array,
    value: Array,
    roots: Array,
    total: Array,
) -> None:
    """Step a block of rows down each tree together, so that their memory reads overlap."""
    nodes, moving = np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uint32)
    for start in range(0, len(features), BLOCK):
        rows, sums = features[start : start + BLOCK], total[start : start + BLOCK]
        for root in roots:
            count = len(rows)
            for row in range(count):
                nodes[row], moving[row] = root, row
            while count:
                still = 0
                for place in range(count):
                    row = moving[place]
                    node = nodes[row]
                    nodes[row] = child = children[
                        node, at(rows[row, feature[node]] > threshold[node])
                    ]
                    moving[at(still)] = row
                    still += child != node
                count = still
            for row in range(len(rows)):
                sums[row] += value[nodes[row]]
