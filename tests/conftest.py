from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.support import valleys, write_tif

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def valley(tmp_path_factory):
    """A simulated DEM and flood record, as files."""
    folder = tmp_path_factory.mktemp("valley")
    heights, flooded = valleys()
    return SimpleNamespace(
        dem=write_tif(folder / "dem.tif", heights, cell=100),
        floods=write_tif(folder / "floods.tif", flooded, cell=100),
    )
