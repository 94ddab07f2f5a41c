"""A result as a folder of files: the outputs, their styles, a STAC item and the provenance."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from overbank import formats
from overbank.core.legend import Legend
from overbank.core.process import Process
from overbank.core.types import FEATURES, JSON, RASTER, DataType
from overbank.engine.outputs import file_name
from overbank.formats import stac, styles
from overbank.formats.places import bounds_in_degrees
from overbank.formats.suffixes import PROVENANCE


def write(
    folder: Path,
    process: Process[Any],
    outputs: Mapping[str, tuple[DataType, Any]],
    provenance: Mapping[str, Any],
) -> None:
    def write_output(name: str) -> None:
        data_type, value = outputs[name]
        formats.write(value, data_type, path := folder / file_name(name, data_type))
        if data_type == RASTER:
            styles.write(Legend.of(value), path)
        elif data_type == FEATURES and (legend := Legend.of_features(value)):
            styles.write_for_features(legend, value, path)

    # GDAL compresses on every core, but builds a COG's overviews on one.
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write_output, outputs))
    formats.write(provenance, JSON, folder / (process.id + PROVENANCE))
    extents = [bounds_in_degrees(value, data_type) for data_type, value in outputs.values()]
    if any(extents):
        rasters = [value for data_type, value in outputs.values() if data_type == RASTER]
        simulated = {each.attrs["simulated"] for each in rasters if "simulated" in each.attrs}
        description = " ".join(
            [process.description, *(f"The {each} are simulated." for each in simulated)]
        )
        stac.write(
            folder / f"{process.id}.stac.json", process.id, description, list(filter(None, extents))
        )
