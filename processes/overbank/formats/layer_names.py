"""Checking layers' names, which must also work as file names, Zarr arrays and columns."""

import re
from collections.abc import Sequence

from overbank.core.errors import FormatError

RESERVED = ("x", "y", "spatial_ref", "geometry", "geom", "fid", "label", "zarr.json")


def check_layer_names(names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or not re.fullmatch(r"[^\W_](?:[\w .-]{0,62}\w)?", name):
            raise FormatError(
                f"{name!r} cannot name a layer; use up to 64 letters, digits, spaces, _ . or -"
            )
        if name.lower() in RESERVED:
            raise FormatError(f"{name!r} is reserved; give the layer another name")
        if name.lower() in seen:
            raise FormatError(f"two layers are named {name!r}")
        seen.add(name.lower())
