"""Laying out a TIFF as a COG: every directory first, and then the blocks, smallest overview first.

The layout is that of GDAL's COG driver: https://gdal.org/en/stable/drivers/raster/cog.html
"""

import struct
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, NamedTuple

SUBFILE_TYPE, WIDTH, HEIGHT, BLOCK_OFFSETS, BLOCK_SIZES = 254, 256, 257, 324, 325
# The software, the georeferencing and GDAL's metadata, which an overview does not repeat.
OF_THE_IMAGE_ALONE = {305, 33550, 33922, 34264, 34735, 34736, 34737, 42112}

# TIFF's numbers for its types: the size of each that GDAL writes, and those of unsigned integers.
TYPE_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 7: 1, 12: 8}
INTEGER_TYPES = {"H": 3, "I": 4, "Q": 16}
ASCII = 2

# GeoTIFF's tags, keys and values.
GEO_KEYS, GEO_TEXT = 34735, 34737
MODEL_TYPE, RASTER_TYPE, CITATION = 1024, 1025, 3073
USER_DEFINED, PIXEL_IS_AREA = 32767, 1
# GDAL reads a citation into 2,400 bytes.
LONGEST_WKT = 2380

# This tells GDAL that the file is a COG, and that a block's size lies just before the block.
LAYOUT = (
    b"LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
    b"BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n "
)
LEADER = TRAILER = 4

MOST_CLASSIC_BYTES = 2**32 - 2**26
"""More blocks than this need BigTIFF. The rest of 4 GiB is left for the directories."""


class Span(NamedTuple):
    start: int
    size: int


class Level(NamedTuple):
    """The full image or one of its overviews."""

    shape: tuple[int, ...]
    blocks: list[Span]
    """Where each compressed block lies in the spool: band by band, and then row by row."""


class _Field(NamedTuple):
    type: int
    length: int
    data: bytes

    @classmethod
    def of(cls, *integers: int, code: str = "I") -> "_Field":
        data = struct.pack(f"<{len(integers)}{code}", *integers)
        return cls(INTEGER_TYPES[code], len(integers), data)


type _Directory = dict[int, _Field]


def assemble(path: Path, levels: Sequence[Level], spool: IO[bytes], wkt: str) -> None:
    """Replace the small TIFF at `path` with one that has the same tags, and these blocks.

    `wkt` is empty if the tags already give the CRS.
    """
    template = _first_directory(path.read_bytes()) | (_keys_for(wkt) if wkt else {})
    blocks = [block for level in reversed(levels) for block in level.blocks]
    lengths = [LEADER + block.size + TRAILER for block in blocks]
    offset_code = "I" if sum(lengths) <= MOST_CLASSIC_BYTES else "Q"

    def header(first_block: int) -> bytes:
        offsets = dict(zip(blocks, accumulate(lengths, initial=first_block + LEADER), strict=False))
        directories = [
            _directory(template, level, [offsets[block] for block in level.blocks], offset_code)
            for level in levels
        ]
        for overview in directories[1:]:
            overview[SUBFILE_TYPE] = _Field.of(1)
            for tag in OF_THE_IMAGE_ALONE:
                overview.pop(tag, None)
        return _header(directories, offset_code)

    with path.open("wb") as file:
        file.write(header(len(header(0))))
        for block in blocks:
            spool.seek(block.start)
            data = spool.read(block.size)
            file.writelines([struct.pack("<I", block.size), data, data[-TRAILER:]])


def _keys_for(wkt: str) -> _Directory:
    """GeoTIFF's keys for a CRS as text, where ArcGIS writes it and GDAL looks for it."""
    text = f"ESRI PE String = {wkt}|".encode()
    # Each is an id, the tag that holds its value if it does not itself, a count, and the value.
    keys = [
        (MODEL_TYPE, 0, 1, USER_DEFINED),
        (RASTER_TYPE, 0, 1, PIXEL_IS_AREA),
        (CITATION, GEO_TEXT, len(text), 0),
    ]
    return {
        GEO_KEYS: _Field.of(1, 1, 0, len(keys), *chain(*keys), code="H"),
        GEO_TEXT: _Field(ASCII, len(text) + 1, text + b"\0"),
    }


def _first_directory(content: bytes) -> _Directory:
    """Read the tags of a classic little-endian TIFF."""
    (start,) = struct.unpack_from("<I", content, 4)
    (count,) = struct.unpack_from("<H", content, start)
    directory = {}
    for place in range(start + 2, start + 2 + 12 * count, 12):
        tag, type, length, offset = struct.unpack_from("<HHII", content, place)
        size = length * TYPE_SIZES[type]
        offset = offset if size > 4 else place + 8
        directory[tag] = _Field(type, length, content[offset : offset + size])
    return directory


def _directory(template: _Directory, level: Level, offsets: list[int], code: str) -> _Directory:
    return template | {
        HEIGHT: _Field.of(level.shape[0]),
        WIDTH: _Field.of(level.shape[1]),
        BLOCK_OFFSETS: _Field.of(*offsets, code=code),
        BLOCK_SIZES: _Field.of(*(block.size for block in level.blocks)),
    }


def _header(directories: Sequence[_Directory], code: str) -> bytes:
    """Everything before the blocks. `code` is struct's for an offset: "Q" in a BigTIFF."""
    word = struct.calcsize(code)
    magic, count_code = (b"II*\0", "H") if code == "I" else (b"II+\0\x08\0\0\0", "Q")
    layout = _even(b"GDAL_STRUCTURAL_METADATA_SIZE=%06d bytes\n%b" % (len(LAYOUT), LAYOUT))
    sizes = [
        struct.calcsize(count_code) + len(each) * (4 + 2 * word) + word for each in directories
    ]
    *starts, end = accumulate(sizes, initial=len(magic) + word + len(layout))

    # The long lists of blocks come last, so that a reader's first request brings all the rest.
    values, places = bytearray(), {}
    fields = {field for directory in directories for field in directory.values()}
    for field in sorted(fields, key=lambda field: (len(field.data), field)):
        if len(field.data) > word:
            places[field] = struct.pack(f"<{code}", end + len(values))
            values += _even(field.data)

    parts = [magic, struct.pack(f"<{code}", starts[0]), layout]
    for directory, following in zip(directories, [*starts[1:], 0], strict=True):
        parts.append(struct.pack(f"<{count_code}", len(directory)))
        for tag, field in sorted(directory.items()):
            value = places.get(field, field.data)
            parts.append(struct.pack(f"<HH{code}{word}s", tag, field.type, field.length, value))
        parts.append(struct.pack(f"<{code}", following))
    return b"".join([*parts, values])


def _even(data: bytes) -> bytes:
    return data + b"\0" * (len(data) % 2)
