"""The floodplain index: how readily water could reach each cell, from terrain alone.

A water's floods rise as a power of the area that it drains. A cell's flood potential compares that
rise with the cell's height above the water, and the index adds up the potentials of waters of
every size, of the tide, and of lying near the lowest water around.
"""

import numpy as np

from overbank.api import Array, Site
from overbank_flood.compute import by_strips
from overbank_flood.terrain import windows
from overbank_flood.terrain.catalogue import INDEX_BREAKS, INDEX_PARTS
from overbank_flood.terrain.connected_components import ConnectedComponents
from overbank_flood.terrain.distance_transform import DistanceTransform
from overbank_flood.terrain.sea import is_finely_stepped, level_cells

# In km². The sea, and any larger river, counts as draining this area.
LARGEST_WATER = 1000
# In km². A brook drains at least the first, and a level patch of the second is a lake.
SMALLEST_BROOK, SMALLEST_LAKE = 1, 0.25

# The rest are in metres. Whatever is raised and narrower than this is a building, tree or bridge.
CLUTTER = 100
# The nearest water does not matter to land this far above it.
OUT_OF_REACH = 20
# Nor does the tide, or the lowest stream around, to land this far above it.
LOW = 15
# A river may run on a bank this far above the land beside it. One higher is in another valley.
PERCHED = 5
# An edge of the data this near to 0 m is a shore, as where a DEM leaves the sea without data.
TIDAL_RANGE = 3
LOWLAND_WINDOW = 5000
BANK = 1


def index(site: Site) -> Array:
    def total(*parts: Array) -> Array:
        return np.asarray(sum(map(np.multiply, parts, INDEX_PARTS.values())))

    return by_strips(total, *map(site.factor, INDEX_PARTS))


def extent(site: Site) -> Array:
    """Where the index is high enough to hold nearly all floods, and the banks of brooks."""
    values = site.factor("floodplain_index")
    brooks = site.drainage.rivers(SMALLEST_BROOK)
    if site.water is not None:
        brooks |= site.water
    heights = site.drainage.height_above(brooks)
    return by_strips(
        lambda value, height: (value > INDEX_BREAKS[1]) | (height < BANK), values, heights
    )


def flood_potential(site: Site, least_area: float) -> Array:
    """Blend the first such water downstream with the nearest, since floods also spread sideways."""
    drainage, ground, rise = site.drainage, site.once(_bare_ground), site.once(_flood_rise)
    waters = _waters(site, least_area)
    downstream = by_strips(
        lambda own, level, flood, distance: _potential(flood, own - level, distance),
        ground,
        drainage.at_first_stream(ground, waters, or_outlet=True),
        drainage.at_first_stream(rise, waters, or_outlet=True),
        drainage.distance_to(waters),
    )

    def blend(own: Array, along_flow: Array, cell: Array, distance: Array) -> Array:
        height = _apart(own, ground.take(cell))
        # For a cell high above it, the nearest water may be beyond a divide, or beyond the DEM.
        share = 0.75 * np.clip(2 - height * (2 / OUT_OF_REACH), 0, 1)
        sideways = _potential(rise.take(cell), height, distance)
        return np.asarray(along_flow + share * (sideways - along_flow))

    nearest = DistanceTransform.of(waters, site.grid)
    return by_strips(blend, ground, downstream, nearest.cell, nearest.distance, out=downstream)


def tidal_potential(site: Site) -> Array:
    ground, shore = site.once(_bare_ground), _shore(site)
    if not shore.any():
        return ground * np.float32(0)
    return by_strips(
        lambda height, distance: _lowness(np.maximum(height, 0) + 2 + distance / 500),
        ground,
        DistanceTransform.of(shore, site.grid).distance,
    )


def lowland_potential(site: Site) -> Array:
    """On a very flat plain the paths of the flow mean little, and a flood crosses divides."""
    # Take the lowest stream, since the lowest ground may be only where the DEM ends on a hillside.
    ground = site.once(_bare_ground)
    beds = np.where(_waters(site, SMALLEST_BROOK), ground, np.float32(np.inf))
    lowest = windows.extreme(np.fmin, beds, windows.radius(LOWLAND_WINDOW, site.grid))
    return by_strips(
        lambda own, low: _lowness(np.clip(_apart(own, low), 0, LOW) + 1), ground, lowest, out=lowest
    )


def _shore(site: Site) -> Array:
    shore = np.zeros(site.grid.shape, bool)
    shore.flat[site.edge[np.abs(site.heights.flat[site.edge]) <= TIDAL_RANGE]] = True
    return shore if (sea := site.sea) is None else shore | sea


def _bare_ground(site: Site) -> Array:
    """The heights without what stands on them, and with the sea at 0 m."""
    ground = site.bridged_heights.copy()
    if (sea := site.sea) is not None:
        ground[sea] = 0
    if 2.5 * site.grid.cell_size[1].mean() > CLUTTER:
        return ground
    radius = windows.radius(CLUTTER, site.grid)
    lowest = windows.extreme(np.fmin, ground, radius)
    return np.minimum(windows.extreme(np.fmax, lowest, radius), ground)


def _flood_rise(site: Site) -> Array:
    """How many metres the water in each cell rises in a flood. A lake rises as its outflow does."""
    area = site.drainage.river_size.copy()
    lakes = ConnectedComponents.where(np.asarray, level_cells(site.heights))
    # Where heights are rounded coarsely, fields are level too.
    least = SMALLEST_LAKE * (1 if is_finely_stepped(site.heights) else 20)
    lakes = lakes.only(lakes.areas(site.grid) >= least)
    if site.water is not None:
        np.maximum(area, SMALLEST_BROOK, out=area, where=site.water)
        mapped = site.water & level_cells(site.drainage.filled)
        lakes = ConnectedComponents.where(np.asarray, lakes.mask() | mapped)
    if (sea := site.sea) is not None:
        lakes = lakes.only(~sea[lakes.rows, lakes.starts])
        area[sea] = LARGEST_WATER
    rows, columns, patches = lakes.cells()
    outflows = np.zeros(patches.max(initial=0) + 1, np.float32)
    np.maximum.at(outflows, patches, area[rows, columns])
    area[rows, columns] = outflows[patches]
    return by_strips(_rise, area, out=area)


def _waters(site: Site, least_area: float) -> Array:
    """The waters that drain at least this area, or the largest if the DEM has none so large."""
    rise = site.once(_flood_rise)
    least = min(_rise(np.float32(least_area)), np.fmax.reduce(rise, axis=None) * 0.8)
    return by_strips(lambda part: part >= least, rise, dtype=bool)


def _rise(area: Array | np.float32) -> Array:
    return np.asarray(np.minimum(area, LARGEST_WATER) ** 0.25)


def _apart(ground: Array, water: Array) -> Array:
    """The height above a water, or the depth below one that is too high to be on a bank."""
    return np.asarray(np.maximum(ground - water, water - ground - PERCHED))


def _potential(rise: Array, height: Array, distance: Array) -> Array:
    return np.asarray(np.log1p(rise / (np.maximum(height, 0) + 2 + distance / 2000)))


def _lowness(height: Array) -> Array:
    return np.asarray(np.maximum(np.log(LOW / height), 0))
