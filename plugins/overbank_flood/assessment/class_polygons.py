"""The polygons of a map's classes."""

import geopandas as gpd
import numpy as np
import pandas as pd

from overbank.api import Context, Features, InputError, Note
from overbank.api.grid import NO_CODE
from overbank_flood.assessment.class_map import ClassMap
from overbank_flood.assessment.outlines import outlines
from overbank_flood.assessment.patches import Patches
from overbank_flood.assessment.wording import extent


def class_polygons(
    classes: ClassMap, lowest: int | None, min_area: float, smooth: bool, context: Context
) -> Features:
    lowest = classes.chosen("lowest", lowest, min(classes.names))
    # The classes that are not drawn count as one, which spares the work of outlining them.
    patches = Patches.of(np.maximum(classes.codes, np.uint8(max(lowest - 1, 0))), classes.grid)
    if min_area:
        context.progress(0.6, "Merging small patches")
        patches = _sieved(patches, min_area, lowest, classes, context.note)
    context.progress(0.7, "Tracing polygons")
    drawn = np.flatnonzero((patches.codes >= lowest) & (patches.codes != NO_CODE))
    if not len(drawn):
        context.note(f"No land is in class {lowest} or above, so there are no polygons.")
    areas = patches.areas.round(10)
    drawn = drawn[np.argsort(-areas[drawn], kind="stable")]
    codes = pd.Series(patches.codes[drawn], dtype=np.int64)
    polygons = gpd.GeoDataFrame(
        {
            "class": codes,
            "class_name": codes.map(classes.names).astype("str"),
            "area_km2": areas[drawn],
        },
        geometry=gpd.array.GeometryArray(outlines(patches, drawn, smooth=smooth)),
        crs=classes.grid.crs,
    )
    polygons.attrs = classes.style("class", lowest)
    return polygons


def _sieved(patches: Patches, least: float, lowest: int, classes: ClassMap, note: Note) -> Patches:
    if least > (mapped := patches.areas.sum()):
        raise InputError(
            "min_area",
            f"it is in km², and the whole map is {extent(mapped)}. A hectare is 0.01.",
        )
    patches, rose, fell = patches.sieved(least, classes.high)
    high = classes.names[classes.high]
    if rose or fell:
        note(
            f"min_area: merging the patches under {least:g} km² raised the class of "
            f"{extent(rose)}, and lowered that of {extent(fell)}. No land fell from {high} or "
            "above to below that."
        )
    if kept := np.count_nonzero(patches.is_small(least) & (patches.codes >= lowest)):
        note(
            f"min_area: {kept:,} smaller patches are kept, because they have no neighbour or are "
            f"{high} or above amid lower land."
        )
    return patches
