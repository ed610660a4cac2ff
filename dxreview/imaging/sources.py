"""Files to cases. Import, `preview` and everything that feeds a model read images through here."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import UnidentifiedImageError

from dxreview.errors import InputError
from dxreview.imaging.limits import UnreadableError
from dxreview.imaging.outcomes import Refusal, Source, attempt
from dxreview.imaging.raster import read_raster
from dxreview.pictures import Picture
lazy from dxreview.imaging.slices import Slice, slices_of  # a machine that only trains has no pydicom
lazy from dxreview.imaging.stacks import read_stacks

__all__ = ["Refusal", "Source", "file_picture", "image_files", "read_sources"]

# DICOM files go by any name, so files are ruled out by their ending, never in.
_NOT_IMAGES = frozenset(
    {".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".xls", ".parquet", ".toml", ".yaml", ".yml"}
    | {".md", ".rst", ".html", ".htm", ".xml", ".doc", ".docx", ".log", ".py", ".ipynb"}
    | {".db", ".sqlite", ".ini", ".inf", ".exe", ".dll"}
)
# A data set with no preamble starts with a tag of group 0, 2 or 8, in either byte order.
_BARE_DICOM = (b"\x00\x00\x00\x00\x04", b"\x02\x00", b"\x08\x00", b"\x00\x08")


def image_files(folder: Path) -> list[Path]:
    """Every file under `folder` that might be an image."""
    found: list[Path] = []
    visited = set()
    # A folder that cannot be listed is handed on, to be refused by name.
    walk = os.walk(folder, onerror=lambda error: found.append(Path(error.filename)), followlinks=True)
    for parent, folders, names in walk:
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() not in _NOT_IMAGES]
    return sorted(found)


def read_sources(paths: Iterable[Path]) -> Iterator[Source | Refusal]:
    """One case at a time. Series come last, as any later file may belong to one."""
    waiting: list[Slice] = []
    for path in dict.fromkeys(paths):
        is_dicom = attempt(path, _is_dicom, path)
        if isinstance(is_dicom, Refusal):
            yield is_dicom
        elif is_dicom:
            yield from _read_dicom(path, waiting)
        else:
            sources = attempt(path, _read_other, path)
            yield from [sources] if isinstance(sources, Refusal) else sources
    if waiting:
        yield from read_stacks(waiting)


def file_picture(path: Path) -> Picture:
    """The key frame of the file's case; of its largest, if it holds several."""
    sources = []
    for outcome in read_sources([path]):
        if isinstance(outcome, Refusal):
            raise InputError(str(outcome))
        sources.append(outcome.scan)
    return max(sources, key=lambda scan: len(scan.frames) * scan.frames[0].pixels.size).picture()


def _is_dicom(path: Path) -> bool:
    if path.is_fifo():  # opening it would wait for ever
        raise UnreadableError("it is a pipe, not a file; save the image first")
    with path.open("rb") as file:
        start = file.read(132)
    if not start:
        raise UnreadableError("the file is empty; copy it again")
    return start[128:] == b"DICM" or start.startswith((b"DICM", *_BARE_DICOM))


def _read_dicom(path: Path, waiting: list[Slice]) -> Iterator[Source | Refusal]:
    slices = attempt(path, slices_of, path)
    if isinstance(slices, Refusal):
        yield slices
    elif slices[0].in_series:
        waiting += slices
    else:
        yield from read_stacks(slices)


def _read_other(path: Path) -> list[Source]:
    try:
        return [Source(scan, {path: scan.key_frame}) for scan in read_raster(path)]
    except UnidentifiedImageError:
        raise UnreadableError(
            "it is not a DICOM, PNG, JPEG or TIFF image that can be read; convert it to one of those"
        ) from None
