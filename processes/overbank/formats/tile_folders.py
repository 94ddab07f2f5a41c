"""Finding a raster's tiles in the files, folders and archives that a user gives."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

from overbank.core.errors import FormatError
from overbank.core.types import RASTER, Raster
from overbank.formats import archive
from overbank.formats.source import Source, rasters_under
from overbank.formats.suffixes import ARCHIVE, FOLDER, RASTERS, suffix_of, type_for


class Tile(NamedTuple):
    name: str
    data: Source | Raster
    found_in: Source | None = None
    """The folder or archive that held it, unless the user named the tile itself."""


@contextmanager
def tiles_in(given: Sequence[Source | Raster]) -> Iterator[list[Tile]]:
    """Yield every tile. Those from archives are unpacked until the block ends."""
    with ExitStack() as unpacked:
        tiles = []
        for number, item in enumerate(given, start=1):
            if isinstance(item, Source):
                tiles += _tiles_of(item, unpacked)
            else:
                tiles.append(Tile(f"tile {number}", item))
        yield tiles


def _tiles_of(source: Source, unpacked: ExitStack) -> list[Tile]:
    name, suffix = source.path.name, suffix_of(source.path)
    source.require_content()
    if suffix == ARCHIVE and "layer" in source.options:
        return [Tile(name, unpacked.enter_context(archive.unpacked(source, [RASTER])))]
    if suffix not in (ARCHIVE, FOLDER):
        type_for(name, suffix, [RASTER])
        return [Tile(name, source)]
    if not (found := list(_rasters_in(source, unpacked))):
        raise FormatError(f"{name or 'the folder'} holds no {' or '.join(sorted(RASTERS))} file")
    return [Tile(each.path.name, each, source) for each in found]


def _rasters_in(source: Source, unpacked: ExitStack, depth: int = 0) -> Iterator[Source]:
    """`depth` counts the archives around the source. Agencies send zips of zipped tiles."""
    content = source
    if is_archive := suffix_of(source.path) == ARCHIVE:
        if depth == 2:
            raise FormatError(f"{source.path.name} lies within two other archives; unpack those")
        content = unpacked.enter_context(archive.extracted(source))
    if suffix_of(content.path) != FOLDER:
        yield content
        return
    members = [replace(content, path=path) for path in rasters_under(content.path)]
    if is_archive:
        inner = (each for each in members if suffix_of(each.path) == ARCHIVE)
        archive.require_safe_size(source, inner)
    for member in members:
        if suffix_of(member.path) == FOLDER:
            raise FormatError(f"{member.path.name} is a link to a folder; give that folder itself")
        yield from _rasters_in(member, unpacked, depth + is_archive)
