"""Refusing features that would not fit in memory. Unlike rasters, they are not held in tiles."""

import shapely

from overbank.api import Features, InputError, require_memory

BYTES_PER_ROW, BYTES_PER_VERTEX = 550, 110


class TooManyPolygonsError(InputError):
    """The map fits in memory a tile at a time, but its polygons would not."""


def require_room_for_polygons(needed: int) -> None:
    if not _is_free(needed):
        raise TooManyPolygonsError(
            "classes",
            f"its patches are so many that their polygons need about {needed / 1e9:,.1f} GB of "
            "memory, which is more than is free. Draw only the upper classes, with lowest, or "
            "set generalise, or clip the raster.",
        )


def require_room_for_assets(assets: Features) -> None:
    vertices = int(shapely.get_num_coordinates(assets.geometry.to_numpy()).sum())
    if not _is_free(needed := BYTES_PER_ROW * len(assets) + BYTES_PER_VERTEX * vertices):
        raise InputError(
            "assets",
            f"its {len(assets):,} rows need about {needed / 1e9:,.1f} GB of memory, which is more "
            "than is free. Split the file, or allow more memory.",
        )


def _is_free(needed: int) -> bool:
    try:
        require_memory("", (1, 1), needed)
    except InputError:
        return False
    return True
