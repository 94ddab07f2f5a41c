"""Between the inputs of `inundate` and its maps."""

from functools import reduce

import numpy as np

from overbank.api import Array, Context, Raster
from overbank.api.tiles import Layer, focal, marked_cells, persist, updated
from overbank_flood.compute import by_strips
from overbank_flood.inundation import results, snapping, spreading
from overbank_flood.inundation.profiles import along_rivers
from overbank_flood.inundation.readings import Readings
from overbank_flood.inundation.river_network import RiverNetwork
from overbank_flood.pages.geography import Geography
from overbank_flood.terrain import routing
from overbank_flood.terrain.dem import Dem
from overbank_flood.terrain.drainage import D8Drainage
from overbank_flood.terrain.inputs import STREAM_AREA

# Bytes for each cell: in memory as one tile, and on disk as many.
MEMORY, DISK = 95, 60
# On a small DEM, a level's river may begin at this share of the largest upstream area.
LEAST_SHARE = 0.05
# A river of this many km² passes any embankment across it, though the DEM shows no culvert.
CULVERTED = 25
# Water that stands this many metres above the dry land beside it, at this many cells, is noted.
SPILL, FEWEST_SPILLS = 1.0, 5

type Maps = tuple[Raster, Raster, Raster, Raster | None]


def by_stage(
    drainage: D8Drainage,
    water: Layer | None,
    stream_area: float | None,
    stage: float,
    context: Context,
) -> Maps:
    if water is None and not stream_area and _largest(drainage) < STREAM_AREA:
        rivers = persist(_main_river(drainage))
    else:
        rivers = routing.streams(drainage, water, stream_area)
    context.progress(0.6, "Spreading the water", until=0.95, passes=8)
    return (*_maps(drainage, spreading.from_stage(drainage, rivers, stage), context), None)


def by_levels(
    drainage: D8Drainage,
    water: Layer | None,
    stream_area: float | None,
    readings: Readings,
    context: Context,
) -> Maps:
    dem, note = drainage.dem, context.note
    context.progress(0.5, "Carrying the levels along the rivers")
    rivers = drainage.rivers(stream_area or min(STREAM_AREA, LEAST_SHARE * _largest(drainage)))
    sizes = persist(np.where(rivers, drainage.river_size, np.float32(0)))
    points = snapping.snap(readings, dem.heights, sizes, dem.grid, note)
    network = RiverNetwork.of(drainage, sizes, points["cell"].to_numpy())
    sea = dem.sea.mask() if dem.sea else None
    profile = along_rivers(network, points, dem.heights, sea, dem.grid, note)
    context.progress(0.6, "Spreading the water", until=0.95, passes=14)
    channels = drainage.rivers(CULVERTED) if water is None else drainage.rivers(CULVERTED) | water
    levels, between = spreading.from_profile(drainage, profile, channels)
    _note_spills(levels, dem)
    length, beyond = profile.metres.sum() / 1000, profile.metres[~profile.is_between].sum() / 1000
    note(
        f"levels: they are carried along {length:,.1f} km of river, of which {beyond:,.1f} km lie "
        "beyond the first or last point and are 0 in reliable. Other rivers flood only where this "
        "water backs up them, so land that is dry here may flood from those."
    )
    reliable = results.reliable_raster(dem.grid, between, "beyond the points", "between points")
    return (*_maps(drainage, levels, context), reliable)


def _largest(drainage: D8Drainage) -> float:
    return float(np.fmax.reduce(drainage.area, axis=None))


def _main_river(drainage: D8Drainage) -> Layer:
    """For a DEM that is too small to gather a stream. Any rivers that enter it count too."""
    outlet = marked_cells(drainage.area == _largest(drainage))[:1]
    network = RiverNetwork.of(drainage, drainage.area, outlet)
    (stem,) = network.stems(network.nodes_at(outlet))
    return updated(drainage.rivers(STREAM_AREA), network.cells[stem.nodes], True)


def _note_spills(levels: Layer, dem: Dem) -> None:
    """Say where the flood stops only because the land beyond drains to some other river."""

    def spills(level: Array, ground: Array) -> Array:
        framed = np.pad(level, 1, constant_values=np.nan)
        sides = framed[:-2, 1:-1], framed[2:, 1:-1], framed[1:-1, :-2], framed[1:-1, 2:]
        return np.asarray(np.isnan(level) & (reduce(np.fmax, sides) > ground + SPILL))

    walls = focal(spills, 1, levels, dem.heights, dtype=bool)
    if len(cells := marked_cells(walls & ~dem.sea.mask() if dem.sea else walls)) >= FEWEST_SPILLS:
        place = Geography(dem.grid).place_of(cells[len(cells) // 2])
        dem.note(
            f"At {len(cells):,} cells, as at {place}, the flood ends beside land that is "
            f"over {SPILL:g} m below its level. It may spill there, and is not followed."
        )


def _maps(drainage: D8Drainage, levels: Layer, context: Context) -> tuple[Raster, Raster, Raster]:
    grid, heights = drainage.dem.grid, drainage.dem.heights
    depths = by_strips(lambda level, ground: np.fmax(level, ground) - ground, levels, heights)
    context.note(f"The flood {results.CAVEAT}")
    return (
        results.depth_raster(grid, depths),
        results.extent_raster(grid, depths),
        results.level_raster(grid, levels),
    )
