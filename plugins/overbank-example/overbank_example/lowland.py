"""A process. Its signature gives the Python call, the command, the API and the form."""

from typing import Annotated, NamedTuple

from overbank.api import Context, Field, Raster, process


class Lowland(NamedTuple):
    mask: Annotated[Raster, Field(description="1 on low land, and 0 elsewhere.")]
    area: Annotated[float, Field(description="The area of the low land, in km².")]


@process(id="lowland", version="1.0.0", title="Low-lying land")
def lowland(
    hand: Annotated[Raster, Field(description="The height above the nearest stream, in metres.")],
    max_height: Annotated[
        float, Field(gt=0, description="The greatest height that counts as low, in metres.")
    ] = 5.0,
    *,
    context: Context,
) -> Lowland:
    """Find land that lies little above its nearest stream."""
    # Imported when the process runs, so that listing it stays quick.
    import numpy as np

    from overbank.api.grid import NO_CODE, Grid

    grid, heights = Grid.of(hand), hand.to_numpy()
    low = heights <= max_height
    if not low.any():
        context.note(f"No land lies within {max_height:g} m of a stream.")
    codes = np.where(np.isnan(heights), NO_CODE, low).astype(np.uint8)
    mask = grid.raster(codes, kind="categorical", labels='{"0": "higher", "1": "low"}')
    return Lowland(mask, grid.area(low))
