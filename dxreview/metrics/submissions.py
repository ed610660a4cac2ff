"""Reads a submission and the files it is scored with, and checks that they speak of the same images."""

import hashlib
import math
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from dxreview.errors import InputError
from dxreview.pictures import Picture
from dxreview.tables import Row, image_id, read_table
lazy from dxreview.imaging.sources import file_picture, image_files

SHOWN_IDS = 3


def holds_concepts(*paths: Path) -> bool:
    """The first file with anything in it decides. One with both columns is taken for captions."""
    for path in paths:
        rows = read_table(path, ["ID"], optional=["Caption", "CUIs"])
        for column in ("Caption", "CUIs"):
            if any(row[column] for row in rows):
                return column == "CUIs"
    return False


def read_rows(path: Path, column: str) -> dict[str, Row]:
    """Like the official evaluator, and unlike an import, this refuses even an exact repeat."""
    rows: dict[str, Row] = {}
    for row in read_table(path, ["ID", column]):
        name = image_id(row["ID"])
        if not name:
            raise InputError(f"{path}, row {row.number}: the ID is empty. Fill it in, or delete the row.")
        if name in rows:
            raise InputError(
                f"{path}, row {row.number}: {name} is repeated from row {rows[name].number}. "
                "Keep one of the two rows."
            )
        rows[name] = row
    if not rows:
        raise InputError(f"{path}: there are no rows under the header. Add one for each image.")
    return rows


def matching_rows(path: Path, column: str, ids: Collection[str], references: Path) -> list[Row]:
    """The row of each of `ids`, in their order."""
    rows = read_rows(path, column)
    problems, known = [], set(ids)
    if missing := [name for name in ids if name not in rows]:
        problems.append(f"there is no row for {_some(missing)}")
    if extra := [f"{name} (row {row.number})" for name, row in rows.items() if name not in known]:
        problems.append(f"{_some(extra)} {'is' if len(extra) == 1 else 'are'} not among the references")
    if problems:
        raise InputError(f"{path}: {', and '.join(problems)}. Give each ID of {references} exactly once.")
    return [rows[name] for name in ids]


def read_scores(path: Path, ids: Collection[str], references: Path) -> list[float]:
    scores = []
    for row in matching_rows(path, "score", ids, references):
        try:
            scores.append(float(row["score"]))
        except ValueError:
            scores.append(math.nan)
        if not math.isfinite(scores[-1]):
            raise InputError(
                f"{path}, row {row.number}: {row['score']!r} is not a score. Write a number such as 0.25."
            )
    return scores


def find_pictures(folder: Path, ids: Sequence[str]) -> list[Picture]:
    """An image is named by its path within `folder`, or by its file name alone if no other file has it."""
    files: dict[str, set[Path]] = {}
    for file in image_files(folder):
        for name in (file.name, file.relative_to(folder).as_posix()):
            files.setdefault(image_id(name), set()).add(file)
    if missing := [name for name in ids if name not in files]:
        raise InputError(f"{folder}: there is no image for {_some(missing)}. Name each image <ID>.jpg.")
    if repeated := next((name for name in ids if len(files[name]) > 1), None):
        paths = _some(sorted(map(str, files[repeated])))
        raise InputError(f"{folder}: {repeated} could be any of {paths}. Keep only one.")
    # Each is decoded when it is scored, so that memory does not grow with the folder.
    return [_lazily(file_picture, *files[name]) for name in ids]


def _lazily(read: Callable[[Path], Picture], file: Path) -> Picture:
    return Picture(hashlib.sha256(file.read_bytes()).hexdigest(), lambda: read(file).load())


def _some(names: Sequence[str]) -> str:
    more = len(names) - SHOWN_IDS
    return ", ".join(names[:SHOWN_IDS]) + (f" and {more:,} more" if more > 0 else "")
