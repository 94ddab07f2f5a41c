"""The factors, each from the shares of flow that a routing gives."""

import numpy as np

from overbank.api import Array, Site
from overbank_pysheds.routing import accumulate, flow_shares, reverse

LEAST_GRADIENT = 0.001


def accumulation(site: Site, routing: str) -> Array:
    areas = np.where(np.isnan(site.factor("routing_surface")), 0, site.grid.cell_area[:, None])
    return accumulate(site.once(flow_shares, routing), areas)


def twi(site: Site, routing: str) -> Array:
    per_width = site.factor(f"{routing}_accumulation") * 1e3 / np.sqrt(site.grid.cell_area[:, None])
    gradient = np.maximum(np.tan(np.radians(site.factor("slope"))), LEAST_GRADIENT)
    return np.asarray(np.log(per_width / gradient))


def hand(site: Site, routing: str) -> Array:
    """Accumulating up the flow paths averages the rivers' levels, each by its share of the flow."""
    filled = site.factor("filled_elevation")
    shares = site.once(flow_shares, routing) * (site.factor("rivers") != 1)
    levels = np.where(shares.any(axis=0), 0, np.nan_to_num(filled))
    return np.asarray(np.maximum(filled - accumulate(reverse(shares), levels), 0))
