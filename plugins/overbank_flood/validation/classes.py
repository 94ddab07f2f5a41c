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


def held_out_table(
    classes: Raster, codes: Array, flooded: Array, prevalence: float
) -> list[Document]:
    """Each class's area on the map, and how it fared on cells that were held out.

    `codes` are the classes of those cells, of which `flooded` are the floods.
    """
    rows = area_table(classes)
    floods, others = (
        share * np.array([np.mean(codes[which] == row["class"]) for row in rows])
        for which, share in ((flooded, prevalence), (~flooded, 1 - prevalence))
    )
    return [held | row for held, row in zip(shares(floods + others, floods), rows, strict=True)]


def area_table(classes: Raster) -> list[Document]:
    grid, codes = Grid.of(classes), classes.to_numpy()
    names = {int(code): name for code, name in json.loads(classes.attrs["labels"]).items()}
    areas = [grid.area(codes == code) for code in names]
    return [
        {"class": code, "name": name, "area_km2": area, "area_share": area / sum(areas)}
        for (code, name), area in zip(names.items(), areas, strict=True)
    ]


def claiming_at_most(rows: list[Document], caught: Array) -> list[Document]:
    """The table with no more than the shares `caught` of the floods above each break."""
    above = np.cumsum([row["flood_share"] for row in rows[::-1]])[::-1]
    capped = -np.diff(np.minimum(above, [1, *caught]), append=0)
    return [
        row | {"flood_share": share, "precision": None, "scai": None}
        for row, share in zip(rows, capped.tolist(), strict=True)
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
