"""The floodplain index: how readily water could reach each cell, from terrain alone.

A water's floods rise as a power of the area that it drains. A cell's flood potential compares that
rise with the cell's height above the water, and the index adds up the potentials of waters of
every size, of the tide, and of lying near the lowest water around.
"""

import numpy as np

from overbank.api import Array, Site
from overbank.api.tiles import Layer, full_like, persist, updated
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


def index(site: Site) -> Layer:
    def total(*parts: Array) -> Array:
        return np.asarray(sum(map(np.multiply, parts, INDEX_PARTS.values())))

    return by_strips(total, *map(site.factor, INDEX_PARTS))


def extent(site: Site) -> Layer:
    """Where the index is high enough to hold nearly all floods, and the banks of brooks."""
    values = site.factor("floodplain_index")
    brooks = site.drainage.rivers(SMALLEST_BROOK)
    if site.water is not None:
        brooks |= site.water
    heights = site.drainage.height_above(brooks)
    return by_strips(
        lambda value, height: (value > INDEX_BREAKS[1]) | (height < BANK), values, heights
    )


def flood_potential(site: Site, least_area: float) -> Layer:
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

    def blend(own: Array, along_flow: Array, distance: Array, level: Array, flood: Array) -> Array:
        height = _apart(own, level)
        # For a cell high above it, the nearest water may be beyond a divide, or beyond the DEM.
        share = 0.75 * np.clip(2 - height * (2 / OUT_OF_REACH), 0, 1)
        sideways = _potential(flood, height, distance)
        return np.asarray(along_flow + share * (sideways - along_flow))

    nearest = DistanceTransform.of(waters, site.grid, ground, rise)
    return by_strips(blend, ground, downstream, nearest.distance, *nearest.values, out=downstream)


def tidal_potential(site: Site) -> Layer:
    ground, shore = site.once(_bare_ground), _shore(site)
    if not shore.any():
        return ground * np.float32(0)
    return by_strips(
        lambda height, distance: _lowness(np.maximum(height, 0) + 2 + distance / 500),
        ground,
        DistanceTransform.of(shore, site.grid).distance,
    )


def lowland_potential(site: Site) -> Layer:
    """On a very flat plain the paths of the flow mean little, and a flood crosses divides."""
    # Take the lowest stream, since the lowest ground may be only where the DEM ends on a hillside.
    ground = site.once(_bare_ground)
    beds = np.where(_waters(site, SMALLEST_BROOK), ground, np.float32(np.inf))
    lowest = windows.extreme(np.fmin, beds, windows.radius(LOWLAND_WINDOW, site.grid))
    return by_strips(
        lambda own, low: _lowness(np.clip(_apart(own, low), 0, LOW) + 1), ground, lowest, out=lowest
    )


def _shore(site: Site) -> Layer:
    sea = full_like(site.heights, False, bool) if (cells := site.sea) is None else cells
    return updated(sea, site.edge[np.abs(site.heights.take(site.edge)) <= TIDAL_RANGE], True)


def _bare_ground(site: Site) -> Layer:
    """The heights without what stands on them, and with the sea at 0 m."""
    ground = site.bridged_heights
    if (sea := site.sea) is not None:
        ground = by_strips(lambda own, wet: np.where(wet, 0, own), ground, sea)
    if 2.5 * site.grid.spacing[0] > CLUTTER:
        return persist(ground)
    radius = windows.radius(CLUTTER, site.grid)
    lowest = windows.extreme(np.fmin, ground, radius)
    return persist(np.minimum(windows.extreme(np.fmax, lowest, radius), ground))


def _flood_rise(site: Site) -> Layer:
    """How many metres the water in each cell rises in a flood. A lake rises as its outflow does."""
    grid, area, sea = site.grid, site.drainage.river_size, site.sea
    # Where heights are rounded coarsely, fields are level too.
    least = SMALLEST_LAKE * (1 if is_finely_stepped(site.heights) else 20)
    lakes = ConnectedComponents.where(
        np.asarray, level_cells(site.heights), lambda patches: patches.areas(grid) >= least
    )
    if site.water is not None:
        area = np.where(site.water, np.maximum(area, SMALLEST_BROOK), area)
        mapped = site.water & level_cells(site.drainage.conditioned)
        lakes = ConnectedComponents.where(np.asarray, lakes.mask() | mapped)
    if sea is not None:
        lakes = lakes.only(~sea[lakes.rows, lakes.starts])
        area = by_strips(lambda own, wet: np.where(wet, LARGEST_WATER, own), area, sea)
    return persist(lakes.paint(by_strips(_rise, area), _rise(lakes.extreme(np.fmax, area))))


def _waters(site: Site, least_area: float) -> Layer:
    """The waters that drain at least this area, or the largest if the DEM has none so large."""
    least = min(_rise(np.float32(least_area)), site.once(_highest_rise) * 0.8)
    return persist(by_strips(lambda part: part >= least, site.once(_flood_rise), dtype=bool))


def _highest_rise(site: Site) -> np.float32:
    return np.float32(np.fmax.reduce(site.once(_flood_rise), axis=None))


def _rise(area: Array | np.float32) -> Array:
    return np.asarray(np.minimum(area, LARGEST_WATER) ** 0.25)


def _apart(ground: Array, water: Array) -> Array:
    """The height above a water, or the depth below one that is too high to be on a bank."""
    return np.asarray(np.maximum(ground - water, water - ground - PERCHED))


def _potential(rise: Array, height: Array, distance: Array) -> Array:
    return np.asarray(np.log1p(rise / (np.maximum(height, 0) + 2 + distance / 2000)))


def _lowness(height: Array) -> Array:
    return np.asarray(np.maximum(np.log(LOW / height), 0))
