"""A factor: a layer derived from the terrain."""

from overbank.api import Array, Site, factor


@factor(title="Depth of hollows", units="m", source="an example")
def hollow_depth(site: Site) -> Array:
    """How far a cell lies below the highest ground within two cells of it."""
    import numpy as np
    from scipy import ndimage

    heights = site.factor("elevation")
    highest = ndimage.maximum_filter(np.nan_to_num(heights, nan=-np.inf), size=5)
    return np.asarray(highest - heights)
