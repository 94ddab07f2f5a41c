"""What breaching gains over filling, on real DEMs of several cell sizes, beside Whitebox's."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import whitebox_workflows
from affine import Affine
from sklearn.metrics import roc_auc_score

from benchmarks.cases import Case
from benchmarks.timing import print_table
from overbank.api import Raster
from overbank.api.grid import Grid
from overbank_flood import factors

# Each case, and how many of its cells are averaged along the side of one.
GRIDS = (("houston", 1), ("muncy", 1), ("houston", 3), ("muncy", 2), ("york", 1), ("torridge", 1))
NAMES = ["hand", "routing_surface"]


def run(data: Path) -> None:
    rows = (compare(Case(data / name), block) for name, block in GRIDS)
    print_table("Land drowned by over 0.5 m; AUC of HAND", rows)


def compare(case: Case, block: int) -> dict[str, str]:
    heights = case.dem.coarsen(y=block, x=block, boundary="trim").reduce(np.mean).to_numpy()
    grid = Grid(case.grid.crs, case.grid.transform @ Affine.scale(block), heights.shape)
    dem = grid.raster(heights, units="m")
    flooded = case.extent[block // 2 :: block, block // 2 :: block][: len(dem), : dem.shape[1]]
    known = ~np.isnan(flooded + heights)

    def scores(surface: Raster, depressions: str) -> str:
        found = factors(surface, names=NAMES, depressions=depressions).factors
        hand, routed = (found[name].to_numpy()[known] for name in NAMES)
        drowned = np.mean(routed > heights[known] + 0.5)
        return f"{drowned:.1%}; {roc_auc_score(flooded[known], -hand):.3f}"

    return {
        "Case": case.name.capitalize(),
        "Cell": f"{grid.spacing.max():.0f} m",
        "`fill`": scores(dem, "fill"),
        "`breach`": scores(dem, "breach"),
        "Whitebox's breaching": scores(breached_by_whitebox(dem), "fill"),
    }


def breached_by_whitebox(dem: Raster) -> Raster:
    """With the same reach of 150 m, and no limit on the cost."""
    whitebox, reach = whitebox_workflows.WbEnvironment(), 150 / Grid.of(dem).spacing.mean()
    with TemporaryDirectory() as folder:
        dem.fillna(-9999).rio.write_nodata(-9999).rio.to_raster(f"{folder}/dem.tif")
        breached = whitebox.hydrology.breach_depressions_least_cost(
            dem=whitebox.read_raster(f"{folder}/dem.tif"), max_dist=max(round(reach), 12)
        ).to_numpy()
    return dem.copy(data=np.float32(np.where(dem.isnull(), np.nan, breached)))
