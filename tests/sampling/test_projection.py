"""Positions in ground metres."""

import geopandas as gpd
import numpy as np
from rasterio.crs import CRS

from overbank_flood.sampling.projection import positions_of


def test_samples_in_feet_lie_just_where_they_did_before_they_were_stored(tmp_path):
    """Cells lie exactly on the edges of blocks, so the last digit can change a model."""
    steps = np.arange(100) * 3.28
    points = gpd.points_from_xy(2_220_000 + steps, 380_000 + steps)
    samples = gpd.GeoDataFrame(geometry=points, crs=CRS.from_epsg(2271).to_wkt())
    samples.to_parquet(tmp_path / "samples.parquet")
    stored = gpd.read_parquet(tmp_path / "samples.parquet")
    np.testing.assert_array_equal(positions_of(stored), positions_of(samples))
