"""The built-in factors. Listing them imports none of their science."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from overbank.api import Array, Factor, InputError, Site, factor
from overbank_flood import groups

if TYPE_CHECKING:
    from overbank_flood.terrain.distance_transform import DistanceTransform
    from overbank_flood.terrain.stream_network import StreamNetwork

HORN = "Horn 1981"
ZEVENBERGEN = "Zevenbergen and Thorne 1987"
MOORE = "Moore et al. 1991"
RENNO = "Rennó et al. 2008"
WILSON = "Wilson and Gallant 2000"
EUCLID = "Felzenszwalb and Huttenlocher 2012"
SAMELA = "after Samela et al. 2017"
BARNES = "Barnes et al. 2014"
D8 = "O'Callaghan and Mark 1984"

STREAM_AREAS = (0.2, 1, 5, 25, 125)
WINDOWS = (150, 500, 1500, 5000, 15000)

# The weight of each part of the floodplain index. Those of the five sizes of river add up to 1.
INDEX_PARTS = {
    "flood_potential_0.2km2": 0.1,
    "flood_potential_1km2": 0.13,
    "flood_potential_5km2": 0.18,
    "flood_potential_25km2": 0.25,
    "flood_potential_125km2": 0.34,
    "tidal_potential": 0.5,
    "lowland_potential": 0.3,
}
# About 99%, 95%, 80% and 50% of the floods of the cases in docs/skill.md lie above these.
INDEX_BREAKS = (0.22, 0.4, 0.7, 1.05)

built_in = partial(factor, tiled=True)


@built_in(title="Elevation", units="m", source="the DEM")
def elevation(site: Site) -> Array:
    """Height above the DEM's datum."""
    return site.heights.copy()


@built_in(title="Slope", units="degree", source=HORN)
def slope(site: Site) -> Array:
    """How steep the ground is."""
    return _shape(site, "slope")


@built_in(title="Aspect", units="degree", source=HORN, kind="circular")
def aspect(site: Site) -> Array:
    """The way the ground faces, clockwise from grid north; -1 if level."""
    return _shape(site, "aspect")


@built_in(title="Aspect in eight directions", units="", source=HORN, kind="categorical")
def aspect_class(site: Site) -> Array:
    """0 level, 1 north, 2 north-east, and so round to 8 north-west."""
    return _shape(site, "aspect_class")


@built_in(title="Total curvature", units="1/(100 m)", source=ZEVENBERGEN)
def curvature(site: Site) -> Array:
    """Total curvature; negative in hollows."""
    return _shape(site, "curvature")


@built_in(title="Plan curvature", units="1/(100 m)", source=ZEVENBERGEN)
def plan_curvature(site: Site) -> Array:
    """Curvature across the slope; negative where flow converges."""
    return _shape(site, "plan_curvature")


@built_in(title="Profile curvature", units="1/(100 m)", source=ZEVENBERGEN)
def profile_curvature(site: Site) -> Array:
    """Curvature down the slope; positive where flow slows."""
    return _shape(site, "profile_curvature")


@built_in(title="Topographic position index", units="m", source=WILSON)
def tpi(site: Site) -> Array:
    """Topographic position: height above the mean of the eight neighbours."""
    return _shape(site, "tpi")


@built_in(title="Terrain ruggedness index", units="m", source="Riley et al. 1999")
def tri(site: Site) -> Array:
    """Terrain ruggedness: root of the summed squared differences from the eight neighbours."""
    return _shape(site, "tri")


@built_in(title="Topographic wetness index", units="ln(m)", source="Beven and Kirkby 1979")
def twi(site: Site) -> Array:
    """Topographic wetness, ln(a / tan b)."""
    return _wetness(site, "twi")


@built_in(title="Stream power index", units="ln(m)", source=MOORE)
def spi(site: Site) -> Array:
    """Stream power, ln(a tan b)."""
    return _wetness(site, "spi")


@built_in(title="Sediment transport index", units="", source=MOORE)
def sti(site: Site) -> Array:
    """Sediment transport, (a / 22.13)^0.6 (sin b / 0.0896)^1.3."""
    return _wetness(site, "sti")


@built_in(title="Upstream area", units="km2", source=D8)
def accumulation(site: Site) -> Array:
    """The area that drains through the cell, its own included."""
    return site.drainage.area


@built_in(title="Flow direction", units="", source=D8, kind="categorical")
def flow_direction(site: Site) -> Array:
    """ESRI codes: 1 east, 2 south-east, and so round to 128 north-east; 0 at an outlet."""
    return site.drainage.directions


@built_in(title="Filled elevation", units="m", source=BARNES)
def filled_elevation(site: Site) -> Array:
    """Elevation with the depressions filled and small voids bridged."""
    return site.drainage.filled


@built_in(title="Routing surface", units="m", source=BARNES)
def routing_surface(site: Site) -> Array:
    """What the flow runs down: the DEM with any dams cut and any water lowered, then filled."""
    return site.drainage.routing_surface


@built_in(title="Rivers", units="", source=D8, kind="categorical")
def rivers(site: Site) -> Array:
    """1 on the water given, or else on the streams of `stream_area`."""
    return _rivers(site).streams


@built_in(title="Depth of depressions", units="m", source=BARNES)
def fill_depth(site: Site) -> Array:
    """How deep water would pond before it spilled."""
    depth: Array = site.drainage.filled - site.heights
    return depth


@built_in(title="Height above the nearest stream", units="m", source=RENNO)
def hand(site: Site) -> Array:
    """Height above the river that the cell drains to, or above its outlet if it meets none."""
    return _rivers(site).hand


@built_in(title="Flow distance to the outlet", units="m", source=D8)
def outlet_distance(site: Site) -> Array:
    """Distance along the flow to the sea or the DEM's edge."""
    return site.drainage.distance_to(_nowhere(site))


@built_in(title="Distance to the nearest river", units="m", source=EUCLID)
def river_distance(site: Site) -> Array:
    """Distance to the nearest river in a straight line."""
    return _nearest_river(site).distance


@built_in(title="Direction to the nearest river", units="degree", source=EUCLID, kind="circular")
def river_direction(site: Site) -> Array:
    """Bearing to the nearest river, clockwise from grid north; -1 on it."""
    bearings = _nearest_river(site).bearing
    assert bearings is not None
    return bearings


@built_in(title="Drainage density", units="km/km2", source="Horton 1945")
def drainage_density(site: Site) -> Array:
    """Length of the streams of `stream_area` per area of land, in a 2 km square."""
    from overbank_flood.terrain.stream_network import stream_density

    return stream_density(site)


@built_in(title="Open water", units="", source="the DEM and `water`", kind="categorical")
def open_water(site: Site) -> Array:
    """1 on permanent water and the sea, else 0."""
    return _sea(site) if site.water is None else _sea(site) | site.water


@built_in(title="Sea", units="", source="the DEM", kind="categorical")
def sea(site: Site) -> Array:
    """1 on the sea, else 0."""
    return _sea(site)


@built_in(title="Vegetation index (NDVI)", units="", source="Rouse et al. 1974")
def ndvi(site: Site) -> Array:
    """Vegetation index from reflectances in the layers named `red` and `nir`."""
    import numpy as np

    if not {"red", "nir"} <= set(site.layers):
        raise InputError("layers", "ndvi needs two layers named red and nir")
    red, infrared = site.layers["red"], site.layers["nir"]
    total = red + infrared
    ratio = (infrared - red) / np.where(total > 0, total, np.nan)
    index: Array = np.maximum(np.minimum(ratio, 1), -1)
    return index


@built_in(title="Floodplain index", units="", source=SAMELA)
def floodplain_index(site: Site) -> Array:
    """How readily a river, a lake or the sea could reach the land, from terrain alone."""
    from overbank_flood.terrain.floodplain import index

    return index(site)


@built_in(title="Floodplain", units="", source=SAMELA)
def floodplain(site: Site) -> Array:
    """1 where the floodplain index is above 0.4 or the land is under 1 m above a brook, else 0."""
    from overbank_flood.terrain.floodplain import extent

    return extent(site)


@built_in(title="Exposure to the tide", units="", source=SAMELA)
def tidal_potential(site: Site) -> Array:
    """How low the land is, and how near the coast; 0 from 13 m above the sea."""
    from overbank_flood.terrain.floodplain import tidal_potential

    return tidal_potential(site)


@built_in(title="Low-lying land", units="", source=SAMELA)
def lowland_potential(site: Site) -> Array:
    """How near in height to the lowest stream in a 5 km square; 0 from 14 m above it."""
    from overbank_flood.terrain.floodplain import lowland_potential

    return lowland_potential(site)


@built_in(title="Height above the main river", units="m", source=RENNO)
def main_river_height(site: Site) -> Array:
    """Height above the first river downstream that drains 25 km², or that enters the DEM."""
    return _main_rivers(site).hand


@built_in(title="Upstream area of the main river", units="km2", source=D8)
def main_river_area(site: Site) -> Array:
    """Upstream area of the first main river downstream, to the nearest power of two."""
    from overbank_flood.terrain.stream_network import rounded_area

    return rounded_area(_main_rivers(site).river_area)


@built_in(title="Flow distance to the main river", units="m", source=D8)
def main_river_distance(site: Site) -> Array:
    """Distance along the flow to the first main river downstream."""
    return _main_rivers(site).flow_distance


def _shape(site: Site, formula: str) -> Array:
    from overbank_flood.terrain.surface import shape

    return shape(site, formula)


def _wetness(site: Site, formula: str) -> Array:
    from overbank_flood.terrain import wetness

    return wetness.on_site(site, getattr(wetness, formula))


def _rivers(site: Site) -> StreamNetwork:
    from overbank_flood.terrain.stream_network import rivers

    return site.once(rivers)


def _main_rivers(site: Site) -> StreamNetwork:
    from overbank_flood.terrain.stream_network import main_rivers

    return site.once(main_rivers)


def _nearest_river(site: Site) -> DistanceTransform:
    from overbank_flood.terrain.stream_network import nearest_river

    return site.once(nearest_river)


def _sea(site: Site) -> Array:
    return _nowhere(site) if (cells := site.sea) is None else cells


def _nowhere(site: Site) -> Array:
    from overbank.api.tiles import full_like

    return full_like(site.heights, False, bool)


class Family(NamedTuple):
    """Describes a factor that is offered at several scales."""

    title: str
    units: str
    source: str
    description: str


def _flood_potential(area: float) -> Factor:
    def compute(site: Site) -> Array:
        from overbank_flood.terrain.floodplain import flood_potential

        return flood_potential(site, area)

    text = (
        f"How readily a river, lake or sea that drains {area:g} km² or more could reach the land."
    )
    title = f"Flood potential of {area:g} km² rivers"
    return Factor(
        f"flood_potential_{area:g}km2", compute, text, "", SAMELA, title=title, tiled=True
    )


def _river_factor(name: str, family: Family, area: float) -> Factor:
    def compute(site: Site) -> Array:
        from overbank_flood.terrain.stream_network import network

        values: Array = getattr(site.latest(network, area), name)
        return values

    text = family.description.format(f"river of {area:g} km² or more")
    title = family.title.format(f"{area:g} km² river")
    return Factor(
        f"{name}_{area:g}km2", compute, text, family.units, family.source, title=title, tiled=True
    )


def _window_factor(name: str, family: Family, side: float) -> Factor:
    def compute(site: Site) -> Array:
        from overbank_flood.terrain.relief import Relief

        values: Array = getattr(site.latest(Relief, side), name)
        return values

    square = f"in a {side:g} m square"
    title, text = f"{family.title} {square}", f"{family.description} {square}."
    return Factor(
        f"{name}_{side:g}m", compute, text, family.units, family.source, title=title, tiled=True
    )


BY_STREAM_AREA = {
    "hand": Family("Height above a {}", "m", RENNO, "Height above the first {} downstream."),
    "river_area": Family(
        "Upstream area of the first {}", "km2", D8, "Upstream area of the first {} downstream."
    ),
    "flood_index": Family(
        "Flood index of a {}", "", SAMELA, "ln(A^0.35 / (HAND + 0.3)) for the first {}."
    ),
    "flow_distance": Family(
        "Flow distance to a {}", "m", D8, "Distance along the flow to the first {}."
    ),
    "river_distance": Family(
        "Distance to the nearest {}", "m", EUCLID, "Distance in a straight line to the nearest {}."
    ),
    "river_height": Family(
        "Height above the nearest {}",
        "m",
        EUCLID,
        "Height above the nearest {} in a straight line.",
    ),
    "nearest_area": Family(
        "Upstream area of the nearest {}",
        "km2",
        EUCLID,
        "Upstream area of the nearest {} in a straight line.",
    ),
}
BY_WINDOW = {
    "relative_height": Family("Relative height", "m", WILSON, "Height above the mean"),
    "roughness": Family("Roughness", "m", WILSON, "Standard deviation of the heights"),
    "above_lowest": Family(
        "Height above the lowest", "m", WILSON, "Height above the lowest ground"
    ),
    "largest_river": Family("Largest river", "ln(km2)", D8, "The largest upstream area"),
    "local_flood_index": Family(
        "Flood index", "", SAMELA, "The flood index of the largest river and the lowest ground"
    ),
}

GROUPED = {
    groups.FLOODPLAIN: [
        *(floodplain_index, floodplain, tidal_potential, lowland_potential),
        *map(_flood_potential, STREAM_AREAS),
    ],
    groups.GROUND: [
        *(elevation, slope, aspect, aspect_class, tpi, tri),
        *(curvature, plan_curvature, profile_curvature),
    ],
    groups.FLOW: [
        *(twi, spi, sti, accumulation, flow_direction, outlet_distance),
        *(fill_depth, filled_elevation, routing_surface),
    ],
    groups.RIVERS: [
        *(hand, river_distance, river_direction, drainage_density, rivers, open_water, sea),
        *(main_river_height, main_river_area, main_river_distance),
    ],
    groups.RIVER_SIZES: [
        _river_factor(*each, area) for area in STREAM_AREAS for each in BY_STREAM_AREA.items()
    ],
    groups.SURROUNDINGS: [
        _window_factor(*each, side) for side in WINDOWS for each in BY_WINDOW.items()
    ],
    groups.COVER: [ndvi],
}
FACTORS = [replace(each, group=group) for group, members in GROUPED.items() for each in members]

# Chosen on the cases in docs/skill.md. None says where a cell is, or looks far beyond a divide.
DEFAULT_NAMES = (
    *("floodplain_index", "floodplain", *INDEX_PARTS),
    *("elevation", "slope", "twi", "hand"),
    *("main_river_height", "main_river_area", "main_river_distance"),
    *("relative_height_500m", "relative_height_5000m", "largest_river_1500m"),
)
