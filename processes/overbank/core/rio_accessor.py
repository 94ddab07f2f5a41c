"""Rasters have rioxarray's `.rio`, but it is imported only when that is first used.

rioxarray imports Dask's arrays and much of SciPy, which takes longer than a small job does.
"""

from typing import Any

import xarray as xr


class _OnFirstUse:
    def __get__(self, data: Any, _: type) -> Any:
        if data is None:
            # So xarray finds the name free, and gives no warning, when rioxarray takes it.
            raise AttributeError("rio")
        import rioxarray  # noqa: F401 - replaces this with its own accessor

        return data.rio


for _kind in (xr.DataArray, xr.Dataset):
    if not hasattr(_kind, "rio"):
        _kind.rio = _OnFirstUse()  # type: ignore[assignment]
