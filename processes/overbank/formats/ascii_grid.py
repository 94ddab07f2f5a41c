"""Checking an ASCII grid. GDAL reads any word as 0, and does not notice values left over."""

import re

from overbank.core.errors import FormatError
from overbank.formats.source import Source

HEADER = rb"(?i)\s*(ncols|nrows|[xy]ll(?:corner|center)|cellsize|d[xy]|nodata_value)\s+(\S+)"
NUMERIC = b"0123456789+-.,eE \t\r\n\x1a"


def open_options(source: Source) -> dict[str, str]:
    """Return the options that GDAL needs for this file, or refuse it if GDAL would misread it."""
    header: dict[bytes, bytes] = {}
    count, options = 0, {}
    with source.path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            while not count and (found := re.match(HEADER, line)):
                header[found[1].lower()], line = found[2], line[found.end() :]
            values = line.rstrip(b"\x1a").split()
            if values and not header:
                raise FormatError(f"{source.path.name} does not start as an ASCII grid, with ncols")
            count += len(values)
            for value in values if line.translate(None, NUMERIC) else ():
                if value.lower() in (b"nan", b"null"):
                    options["DATATYPE"] = "Float32"
                elif value.translate(None, NUMERIC):
                    raise FormatError(
                        f"line {number} of {source.path.name} has {value.decode('latin-1')!r:.40} "
                        "among its numbers. Write a cell that has no data as the NODATA_value."
                    )
    rows, columns = (header.get(key, b"")[:12] for key in (b"nrows", b"ncols"))
    if rows.isdigit() and columns.isdigit() and count != int(rows) * int(columns):
        raise FormatError(
            f"{source.path.name} holds {count:,} values, but its header says {int(rows):,} rows of "
            f"{int(columns):,}. Correct the header, and separate the values with spaces."
        )
    return options
