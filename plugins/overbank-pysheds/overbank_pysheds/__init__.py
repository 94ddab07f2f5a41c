"""D-infinity and multiple-flow-direction factors. Listing them does not import pysheds."""

from overbank.api import Array, Factor, Group, Site, hookimpl

ROUTINGS = {"dinf": ("D-infinity", "Tarboton 1997"), "mfd": ("MFD", "Quinn et al. 1991")}
QUANTITIES = {
    "accumulation": ("Upstream area", "km2", "The area that drains through the cell, by {}."),
    "twi": ("Wetness of the ground (TWI)", "ln(m)", "How readily runoff gathers, by {}."),
    "hand": (
        "Height above rivers",
        "m",
        "Mean height above the rivers that the cell drains to, by {}.",
    ),
}
GROUP = Group("Flow that spreads, by pysheds")


def _factor(routing: str, quantity: str) -> Factor:
    def compute(site: Site) -> Array:
        from overbank_pysheds import quantities

        values: Array = getattr(quantities, quantity)(site, routing)
        return values

    (name, source), (title, units, text) = ROUTINGS[routing], QUANTITIES[quantity]
    title, text = f"{title} by {name}", text.format(name)
    return Factor(f"{routing}_{quantity}", compute, text, units, source, title=title, group=GROUP)


@hookimpl
def overbank_factors() -> list[Factor]:
    return [_factor(routing, quantity) for routing in ROUTINGS for quantity in QUANTITIES]
