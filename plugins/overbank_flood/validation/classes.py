"""How the land and the recorded floods are shared among a map's classes."""

import json

import numpy as np

from overbank.api import Array, Document, InputError, Raster
from overbank.api.align import resample
from overbank.api.grid import NO_CODE, Grid


def class_table(classes: Raster, labels: Array, grid: Grid) -> list[Document]:
    codes = resample("classes", classes, grid, "categorical")
    names = json.loads(classes.attrs.get("labels", "{}"))
    known = (labels != NO_CODE) & ~np.isnan(codes)
    found = np.union1d(np.unique(codes[known]), [float(code) for code in names])
    if not known.any() or len(found) > NO_CODE or np.any(found % 1):
        raise InputError("classes", "it must hold whole class numbers over the surveyed cells")
    flooded = labels == 1
    areas, floods = np.array(
        [[grid.area((codes == code) & cells) for code in found] for cells in (known, flooded)]
    )
    rows = shares(areas, floods)
    return [
        {"class": int(code), "name": names.get(str(int(code)), f"class {code:g}"), **row}
        for code, row in zip(found, rows, strict=True)
    ]


def shares(areas: Array, floods: Array) -> list[Document]:
    """SCAI, the seed cell area index, is a class's share of land over its share of floods."""
    return [
        {
            "area_km2": float(area),
            "area_share": float(area / areas.sum()),
            "flood_share": float(flood / floods.sum()) if flood else 0.0,
            "precision": float(flood / area) if area else None,
            "scai": float(area / areas.sum() / (flood / floods.sum())) if flood else None,
        }
        for area, flood in zip(areas, floods, strict=True)
    ]
