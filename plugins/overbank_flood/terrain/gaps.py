"""Narrow strips of no data: a row that is missing between two tiles, or a river left blank."""

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank.api.tiles import Layer
from overbank_flood.terrain.connected_components import ConnectedComponents, expand

# A strip is narrow if it is within either limit.
WIDEST_METRES, WIDEST_CELLS = 300, 3


def across_gaps(missing: ConnectedComponents, heights: Layer, grid: Grid) -> tuple[Array, Array]:
    """The flat index of each cell with data close by on two opposite sides, and the lower side.

    A cell may come twice, with its lower level last.
    """
    rows, columns = grid.shape
    # Down each column, the changes pair off round its runs once those at its two ends are added.
    row, column = np.divmod(missing.changes_southward(), columns)
    outermost = missing.runs_at(np.add.outer([0, (rows - 1) * columns], np.arange(columns))) >= 0
    end, reaching = np.nonzero(outermost)
    ends = np.append(column * (rows + 1) + row + 1, reaching * (rows + 1) + end * rows)
    (column, _), (tops, bottoms) = np.divmod(np.sort(ends).reshape(-1, 2).T, rows + 1)

    def bridge(lines: Array, starts: Array, stops: Array, axis: int) -> tuple[Array, Array]:
        stride, lengths = (columns, 1)[axis], stops - starts
        narrow = lengths <= max(WIDEST_METRES / grid.spacing[axis], WIDEST_CELLS)
        narrow &= (starts > 0) & (stops < grid.shape[axis])
        firsts, lengths = (lines + starts * stride)[narrow], lengths[narrow]
        levels = np.minimum(*heights.take([firsts - stride, firsts + lengths * stride]))
        runs, steps = expand(np.zeros_like(lengths), lengths)
        return firsts[runs] + steps * stride, levels[runs]

    down = bridge(column, tops, bottoms, 0)
    across = bridge(missing.rows * columns, missing.starts, missing.stops, 1)
    cells, levels = map(np.append, down, across)
    falling = np.argsort(-levels)
    return cells[falling], levels[falling]
