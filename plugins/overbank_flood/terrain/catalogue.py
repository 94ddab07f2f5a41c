"""The built-in factors. Listing them imports none of their science."""

from __future__ import annotations

from typing import TYPE_CHECKING

from overbank.api import Array, Factor, InputError, factor

if TYPE_CHECKING:
    from overbank_flood.terrain.site import Terrain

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


@factor(units="m", source="the DEM")
def elevation(site: Terrain) -> Array:
    """Height above the DEM's datum."""
    return site.dem.heights.copy()


@factor(units="degree", source=HORN)
def slope(site: Terrain) -> Array:
    """Steepness."""
    return site.shape("slope")


@factor(units="degree", source=HORN, kind="circular")
def aspect(site: Terrain) -> Array:
    """The way the ground faces, clockwise from grid north; -1 if level."""
    return site.shape("aspect")


@factor(units="", source=HORN, kind="categorical")
def aspect_class(site: Terrain) -> Array:
    """0 level, 1 north, 2 north-east, and so round to 8 north-west."""
    return site.shape("aspect_class")


@factor(units="1/(100 m)", source=ZEVENBERGEN)
def curvature(site: Terrain) -> Array:
    """Total curvature; negative in hollows."""
    return site.shape("curvature")


@factor(units="1/(100 m)", source=ZEVENBERGEN)
def plan_curvature(site: Terrain) -> Array:
    """Curvature across the slope; negative where flow converges."""
    return site.shape("plan_curvature")


@factor(units="1/(100 m)", source=ZEVENBERGEN)
def profile_curvature(site: Terrain) -> Array:
    """Curvature down the slope; positive where flow slows."""
    return site.shape("profile_curvature")


@factor(units="m", source=WILSON)
def tpi(site: Terrain) -> Array:
    """Topographic position: height above the mean of the eight neighbours."""
    return site.shape("tpi")


@factor(units="m", source="Riley et al. 1999")
def tri(site: Terrain) -> Array:
    """Terrain ruggedness: root of the summed squared differences from the eight neighbours."""
    return site.shape("tri")


@factor(units="ln(m)", source="Beven and Kirkby 1979")
def twi(site: Terrain) -> Array:
    """Topographic wetness, ln(a / tan b)."""
    return site.index("twi")


@factor(units="ln(m)", source=MOORE)
def spi(site: Terrain) -> Array:
    """Stream power, ln(a tan b)."""
    return site.index("spi")


@factor(units="", source=MOORE)
def sti(site: Terrain) -> Array:
    """Sediment transport, (a / 22.13)^0.6 (sin b / 0.0896)^1.3."""
    return site.index("sti")


@factor(units="km2", source=D8)
def accumulation(site: Terrain) -> Array:
    """The area that drains through the cell, its own included."""
    return site.drainage.area


@factor(units="", source=D8, kind="categorical")
def flow_direction(site: Terrain) -> Array:
    """ESRI codes: 1 east, 2 south-east, and so round to 128 north-east; 0 at an outlet."""
    return site.flow_direction()


@factor(units="m", source=BARNES)
def filled_elevation(site: Terrain) -> Array:
    """Elevation with the depressions filled and small voids bridged."""
    return site.drainage.filled


@factor(units="m", source=BARNES)
def routing_surface(site: Terrain) -> Array:
    """What the flow runs down: the DEM with any water lowered by `drop`, and then filled."""
    return site.routing_surface()


@factor(units="", source=D8, kind="categorical")
def rivers(site: Terrain) -> Array:
    """1 on the water given, or else on the streams of `stream_area`."""
    return site.rivers.streams


@factor(units="m", source=BARNES)
def fill_depth(site: Terrain) -> Array:
    """How deep water would pond before it spilled."""
    depth: Array = site.drainage.filled - site.dem.heights
    return depth


@factor(units="m", source=RENNO)
def hand(site: Terrain) -> Array:
    """Height above the river that the cell drains to, or above its outlet if it meets none."""
    return site.rivers.hand


@factor(units="m", source=D8)
def outlet_distance(site: Terrain) -> Array:
    """Distance along the flow to the sea or the DEM's edge."""
    return site.outlet_distance()


@factor(units="m", source=EUCLID)
def river_distance(site: Terrain) -> Array:
    """Distance to the nearest river in a straight line."""
    return site.nearest_river.distance


@factor(units="degree", source=EUCLID, kind="circular")
def river_direction(site: Terrain) -> Array:
    """Bearing to the nearest river, clockwise from grid north; -1 on it."""
    return site.nearest_river.bearing


@factor(units="km/km2", source="Horton 1945")
def drainage_density(site: Terrain) -> Array:
    """Length of the streams of `stream_area` per area of land, in a 2 km square."""
    return site.drainage_density()


@factor(units="", source="the DEM and `water`", kind="categorical")
def open_water(site: Terrain) -> Array:
    """1 on permanent water and the sea, else 0."""
    return site.open_water()


@factor(units="", source="Rouse et al. 1974")
def ndvi(site: Terrain) -> Array:
    """Vegetation index from reflectances in the layers named `red` and `nir`."""
    import numpy as np

    if not {"red", "nir"} <= set(site.layers):
        raise InputError("layers", "ndvi needs two layers named red and nir")
    red, infrared = site.layers["red"], site.layers["nir"]
    total = red + infrared
    return np.asarray(np.clip((infrared - red) / np.where(total > 0, total, np.nan), -1, 1))


def _drainage_factor(name: str, area: float, units: str, source: str, text: str) -> Factor:
    return Factor(
        f"{name}_{area:g}km2",
        lambda site: getattr(site.network(area), name),
        text.format(f"river of {area:g} km² or more"),
        units,
        source,
    )


def _relief_factor(name: str, side: float, units: str, source: str, text: str) -> Factor:
    return Factor(
        f"{name}_{side:g}m",
        lambda site: getattr(site.relief(side), name),
        f"{text} in a {side:g} m square.",
        units,
        source,
    )


BY_STREAM_AREA = {
    "hand": ("m", RENNO, "Height above the first {} downstream."),
    "river_area": ("km2", D8, "Upstream area of the first {} downstream."),
    "flood_index": ("", SAMELA, "ln(A^0.35 / (HAND + 0.3)) for the first {}."),
    "flow_distance": ("m", D8, "Distance along the flow to the first {}."),
    "river_distance": ("m", EUCLID, "Distance in a straight line to the nearest {}."),
    "river_height": ("m", EUCLID, "Height above the nearest {} in a straight line."),
    "nearest_area": ("km2", EUCLID, "Upstream area of the nearest {} in a straight line."),
}
BY_WINDOW = {
    "relative_height": ("m", WILSON, "Height above the mean"),
    "roughness": ("m", WILSON, "Standard deviation of the heights"),
    "above_lowest": ("m", WILSON, "Height above the lowest ground"),
    "largest_river": ("ln(km2)", D8, "The largest upstream area"),
    "local_flood_index": ("", SAMELA, "The flood index of the largest river and the lowest ground"),
}

FACTORS = [
    *(value for value in list(globals().values()) if isinstance(value, Factor)),
    *(
        _drainage_factor(name, area, *details)
        for area in STREAM_AREAS
        for name, details in BY_STREAM_AREA.items()
    ),
    *(
        _relief_factor(name, side, *details)
        for side in WINDOWS
        for name, details in BY_WINDOW.items()
    ),
]

# Found by ablation on four real records: docs/skill.md.
DEFAULT_NAMES = (
    *("elevation", "twi", "fill_depth", "outlet_distance", "hand", "river_distance"),
    *("flood_index_25km2", "river_height_25km2", "nearest_area_25km2"),
    *("hand_125km2", "nearest_area_125km2"),
    *("relative_height_500m", "local_flood_index_500m", "largest_river_1500m"),
    *("above_lowest_5000m", "relative_height_15000m"),
)
