"""Zip archives, which can neither write outside their folder nor explode."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from overbank.api.types import STACK, DataType
from overbank.formats.source import SIDECARS, FormatError, Source
from overbank.formats.suffixes import ARCHIVE, RASTERS, SUFFIXES, ZARR, is_known

MOST_MEMBERS = 100_000
# Padded attribute tables shrink about a hundredfold. Small archives may shrink any amount.
MOST_GROWTH, ALWAYS_ALLOWED, MOST_BYTES = 200, 256 * 2**20, 32 * 2**30

ZARR_MARKS = {"zarr.json", ".zgroup"}


def require_modest(source: Source) -> None:
    """Check any zipped format, such as xlsx. No member is read beyond its stated size."""
    with _opened(source) as archive:
        members = archive.infolist()
    size = sum(member.file_size for member in members)
    most = min(max(MOST_GROWTH * source.path.stat().st_size, ALWAYS_ALLOWED), MOST_BYTES)
    if size > most or len(members) > MOST_MEMBERS:
        raise FormatError(
            f"{source.path.name} would unpack to {size / 2**20:,.0f} MB in {len(members):,} files, "
            f"over the limit of {most / 2**20:,.0f} MB in {MOST_MEMBERS:,}; send the file itself"
        )


@contextmanager
def unpacked(source: Source, accepted: Sequence[DataType]) -> Iterator[Source]:
    """The one file in an archive that an input can take, beside its sidecars."""
    require_modest(source)
    with TemporaryDirectory() as parent:
        with _opened(source) as archive:
            is_zarr = bool(ZARR_MARKS & set(archive.namelist()))
            folder = Path(parent, source.path.stem + ZARR * is_zarr)
            # `extractall` drops any ".." or root from a name, and makes no links.
            archive.extractall(folder, None if is_zarr else _wanted(archive.namelist()))
        yield replace(source, path=folder) if is_zarr else _choose(source, folder, accepted)


def pack(files: Iterable[Path], folder: Path, path: Path) -> None:
    """Store files, which are compressed already, under their names within a folder."""
    with ZipFile(path, "w", strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))


def _wanted(names: Iterable[str]) -> Iterator[str]:
    """GDAL opens a .msk or .ovr beside a raster with any driver, so only known files come out."""
    for name in names:
        if name.lower().endswith(".msk"):
            raise FormatError(f"{name} is a mask in its own file; give the raster a no-data value")
        data = is_known(name) or name.lower().endswith(SIDECARS) or f"{ZARR}/" in name
        if data and not Path(name).name.startswith("._"):
            yield name


def _choose(source: Source, folder: Path, accepted: Sequence[DataType]) -> Source:
    suffixes = {suffix for each in accepted for suffix in SUFFIXES[each]} - {ARCHIVE, ".kmz"}
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in suffixes and f"{ZARR}/" not in path.relative_to(folder).as_posix()
    ]
    options = dict(source.options)
    if named := [path for path in found if options.get("layer") in (path.stem, path.name)]:
        found = named
        del options["layer"]
    # Beside a map, a .txt or a .json is its read-me or its metadata.
    found = [path for path in found if path.suffix.lower() not in (".txt", ".json")] or found
    # In a KMZ of several files, this one only links to the others.
    found = [path for path in found if path.name != "doc.kml"] or found
    if not found:
        raise FormatError(f"{source.path.name} holds no {' or '.join(sorted(suffixes))} file")
    if len(found) == 1:
        return replace(source, path=found[0], options=options)
    layers = all(
        path.suffix.lower() in RASTERS and path.parent == found[0].parent for path in found
    )
    if STACK in accepted and layers and "layer" not in options:
        return replace(source, path=found[0].parent)
    names = ", ".join(path.name for path in found[:20])
    raise source.ambiguous(f"holds {names}", f"layer={found[0].name}")


@contextmanager
def _opened(source: Source) -> Iterator[ZipFile]:
    try:
        with ZipFile(source.path) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, RuntimeError, NotADirectoryError) as error:
        raise source.unreadable("an archive", error) from None
