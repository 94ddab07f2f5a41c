"""How places lie to rivers, streams and the sea, in words.

Each cause has a strength on the scale of the floodplain index's flood potentials, and the one or
two strongest are told.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from overbank.api import Array, Table
from overbank_flood.assessment.wording import Words, above, distance, either, joined
from overbank_flood.terrain.derivation import Derivation
from overbank_flood.terrain.floodplain import LARGEST_WATER, LOW
from overbank_flood.terrain.stream_network import MAIN_RIVER_AREA

# Other factors that say much the same as a default one, and are used in its absence.
STAND_INS = {
    "hand_1km2": "hand",
    "hand_25km2": "main_river_height",
    "river_area_25km2": "main_river_area",
    "flow_distance_25km2": "main_river_distance",
    "river_distance": "river_distance",
}
LARGE_RIVER = 100
"""In km²."""
NEAR = 300
"""Up to this many metres, the way that water takes is about as long as a straight line."""
TELLING = 0.3
"""The strength at which some water alone makes land floodplain."""
SECOND = 0.5
"""A second cause is told if it has this share of the strength of the first."""


class Cause(NamedTuple):
    strength: Array
    """0 or NaN where it does not apply."""
    words: Words


def phrases(factors: Table, prone: Array) -> Words:
    """`prone` is true where the class is medium or above."""
    if factors.empty:
        return either(prone, "")
    lie = Lie(factors, prone)
    found = lie.river, lie.stream, lie.tide, lie.water_nearby, lie.gully, lie.lowland, lie.distance
    strengths = np.nan_to_num([cause.strength for cause in found])
    first, second = np.argsort(-strengths, axis=0, kind="stable")[:2]
    most, next_most = np.take_along_axis(strengths, np.array([first, second]), axis=0)
    told = []
    for chosen, applies in ((first, most > 0), (second, next_most > SECOND * most)):
        words = either(prone, "")
        for place in np.unique(chosen[applies]):
            words = either(applies & (chosen == place), found[place].words, words)
        told.append(words)
    return joined(*told)


@dataclass(frozen=True)
class Lie:
    """The lie of the land at some places. A factor that was not given is NaN."""

    factors: Table
    prone: Array

    def __getitem__(self, name: str) -> Array:
        names = [name, *(each for each, usual in STAND_INS.items() if usual == name)]
        given = [self.factors[each] for each in names if each in self.factors]
        return given[0].to_numpy(float) if given else np.full(len(self.factors), np.nan)

    @cached_property
    def river(self) -> Cause:
        """The first main river on the way down. Without one, the factors are an outlet's."""
        height, area, way = (self[f"main_river_{each}"] for each in ("height", "area", "distance"))
        strength = _potential(area, height + way / 2000) * _at_least(area, MAIN_RIVER_AREA)
        name = either(area >= LARGE_RIVER, "a large river", "a river")
        where = ", " + distance(way) + either(way <= NEAR, " away", " downhill")
        return Cause(
            strength, either(way == 0, "on or beside " + name, above(height) + name + where)
        )

    @cached_property
    def stream(self) -> Cause:
        hand, derivation = self["hand"], Derivation.of(self.factors.attrs.values())
        name = either(self.prone, "a stream", "the stream that it drains to")
        if derivation and derivation.water:
            name = either(self.prone, "a mapped river or lake", "the water that it drains to")
        # Flow that meets no stream ends at the sea, or at the edge of the data.
        meets_none = self["main_river_area"] * np.sqrt(2) < (
            derivation.stream_area if derivation else 1
        )
        name = either(meets_none, "the lowest point that it drains to", name)
        mapped = np.fmax(self["flood_potential_1km2"], self["flood_potential_5km2"])
        strength = np.minimum(self._most_from_stream, np.where(mapped > 0, mapped, np.inf))
        # A low class must not be put down to a far river, if a stream is nearer in height.
        strength = np.where(self.prone, strength, np.fmax(strength, 1.01 * self.river.strength))
        is_river = (np.abs(hand - self["main_river_height"]) < 0.15) & (self.river.strength > 0)
        applies = ~np.isnan(hand) & ~is_river & ~(meets_none & (self.tide.strength > 0))
        return Cause(strength * applies, above(hand) + name)

    @cached_property
    def tide(self) -> Cause:
        strength, elevation = self["tidal_potential"], self["elevation"]
        level = either(np.isnan(elevation), "", above(elevation) + "sea level, ")
        return Cause(strength, level + either(strength > 1, "close to the sea", "near tidal water"))

    @cached_property
    def water_nearby(self) -> Cause:
        """Floods also spread sideways, from water that the place does not drain to."""
        strength = np.fmax.reduce([self[f"flood_potential_{each}km2"] for each in (1, 5, 25, 125)])
        downhill = np.fmax(self.river.strength, self._most_from_stream)
        applies = (strength > np.fmax(TELLING, 1.5 * downhill)) & ~(self.tide.strength > 0)
        return Cause(
            strength * applies, either(applies, "little higher than a river or lake nearby")
        )

    @cached_property
    def gully(self) -> Cause:
        strength = self["flood_potential_0.2km2"]
        applies = strength > np.fmax(0.2, 1.3 * self["flood_potential_1km2"])
        return Cause(strength * applies, either(applies, "in a dip where runoff gathers"))

    @cached_property
    def lowland(self) -> Cause:
        potential = self["lowland_potential"]
        height = np.maximum(LOW / np.exp(potential) - 1, 0)
        by_river = (self.river.strength > 0) & (self["main_river_height"] < height + 2)
        applies = ~by_river & ~(self.tide.strength > TELLING)
        words = "low-lying, " + above(height) + "the lowest water for a few kilometres"
        return Cause(0.3 * potential * applies, words)

    @cached_property
    def distance(self) -> Cause:
        """All that the factors of some of the papers say of water."""
        metres = self["river_distance"]
        words = either(metres > 0, distance(metres) + " from ", "on or beside ")
        return Cause(1e-9 * (metres >= 0), words + "a river or stream")

    @cached_property
    def _most_from_stream(self) -> Array:
        return _potential(MAIN_RIVER_AREA, self["hand"])


def _potential(area: Array | float, height: Array) -> Array:
    rise = np.minimum(area, LARGEST_WATER) ** 0.25
    return np.asarray(np.log1p(rise / (np.maximum(height, 0) + 2)))


def _at_least(area: Array, least: float) -> Array:
    """`main_river_area` is rounded to a power of two."""
    return np.asarray(area * np.sqrt(2) >= least)
