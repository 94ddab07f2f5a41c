"""Checking an ASCII grid. GDAL reads any word as 0, and does not notice values left over."""

import re

from overbank.core.errors import FormatError
from overbank.formats.source import Source

HEADER = rb"(?i)\s*(ncols|nrows|[xy]ll(?:corner|center)|cellsize|d[xy]|nodata_value)\s+(\S+)"
WHOLE = b"0123456789+- \t\r\n\x1a"
NUMERIC = WHOLE + b".,eE"
ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def open_options(source: Source) -> dict[str, str]:
    """Return the options that GDAL needs for this file, or refuse it if GDAL would misread it."""
    header: dict[bytes, bytes] = {}
    count, options = 0, dict[str, str]()
    with source.path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            while not count and (found := re.match(HEADER, line)):
                header[found[1].lower()], line = found[2], line[found.end() :]
            values = line.rstrip(b"\x1a").split()
            if values and not header:
                raise FormatError(f"{source.path.name} does not start as an ASCII grid, with ncols")
            count += len(values)
            # GDAL would choose Float32 or Int32, neither of which holds every code.
            if not options and (line.translate(None, WHOLE) or _overflows(line)):
                options["DATATYPE"] = "Float64"
            for value in values if line.translate(None, NUMERIC) else ():
                if value.lower() not in (b"nan", b"null") and value.translate(None, NUMERIC):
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


def _overflows(line: bytes) -> bool:
    """Whether a line of whole numbers has one that Int32 cannot hold."""
    is_long = b"0" * 10 in line.translate(ZEROS)
    return is_long and not all(
        -(2**31) <= int(each) < 2**31 for each in re.findall(rb"-?\d+", line)
    )
