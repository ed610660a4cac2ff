"""A dataset on the Hugging Face Hub in ROCOv2's layout, fetched into a folder that can be imported."""

import math
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

lazy from huggingface_hub import HfApi, HfFileSystem
lazy from pyarrow.parquet import ParquetFile

from dxreview.datasets.ids import SPLITS
from dxreview.datasets.manifest import Manifest, Split
from dxreview.errors import InputError
from dxreview.tables import write_submission

COLUMNS = ("image", "image_id", "caption")
CONCEPTS = "cui"
LIMIT_SHARES: dict[Split, int] = {"test": 15, "valid": 15, "train": 70}

_NAME = re.compile(r"(hf://datasets/|https://huggingface\.co/datasets/)?(\w[\w.-]*/\w[\w.-]*)/?", re.ASCII)
_SHARD = re.compile(rf"({'|'.join(SPLITS)})(-.+)?\.parquet")
_ID = re.compile(r"\w[\w.-]{0,199}")

Progress = Callable[[str, int, int], None]


def dataset_named(text: str) -> str | None:
    """`owner/name`, if `text` names a Hub dataset. A slip in a local path must not be sent to the Hub."""
    match = _NAME.fullmatch(text)
    if match and (match[1] or not (Path(text).parent.exists() or Path(text).suffix[1:].isalpha())):
        return match[2]
    return None


def read_hub_dataset(
    dataset: str, limit: int | None, read: Callable[[Path], Manifest], scratch: Path, progress: Progress
) -> Manifest:
    """The download is deleted once `read` has stored its images."""
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="unpacked-", dir=scratch) as folder:
        _fetch(dataset, Path(folder), limit, progress)
        manifest = read(Path(folder))
        _cite(manifest, Path(folder), dataset)
    return manifest


def _cite(manifest: Manifest, folder: Path, dataset: str) -> None:
    """Name the Hub as the source of what was read from `folder`, which is about to be deleted."""
    old, new = folder.resolve().as_posix(), f"hf://datasets/{dataset}"
    manifest.source = new
    for entry in manifest.entries:
        entry.source_file = entry.source_file.replace(old, new)
    for row in manifest.loose_rows:
        row.place = row.place.replace(old, new)
    manifest.skipped = [line.replace(old, new) for line in manifest.skipped]


def _fetch(dataset: str, folder: Path, limit: int | None, progress: Progress) -> None:
    """Write each split's images and tables. With a `limit`, only the start of each split is downloaded."""
    try:
        shards = _shards(dataset)
        done = 0
        for split, most in _quotas(list(shards), limit).items():
            (folder / split).mkdir()
            rows: dict[str, dict[str, Any]] = {}
            for place, row in islice(_rows(shards[split]), most):
                name = str(row["image_id"] or "")
                if not _ID.fullmatch(name) or name in rows:
                    raise InputError(f"{place}: image_id {name!r} is repeated, or cannot be a file's name.")
                # Pictures are recognised by their content, whatever this ending says.
                (folder / split / f"{name}.jpg").write_bytes((row.pop("image") or {}).get("bytes") or b"")
                rows[name] = row
                done += 1
                progress("Downloading", done, limit or 0)
            captions = ((name, row["caption"] or "") for name, row in rows.items())
            write_submission(folder / f"{split}_captions.csv", ["ID", "Caption"], captions)
            concepts = ((name, _joined(row.get(CONCEPTS))) for name, row in rows.items())
            write_submission(folder / f"{split}_concepts.csv", ["ID", "CUIs"], concepts)
    except InputError:
        raise
    except Exception as error:  # the Hub client's own errors share no base with its HTTP library's
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{dataset}: there is no such file or folder, and fetching it from the Hugging Face Hub failed "
            f"({cause}). Check the name and the network; a gated dataset needs `hf auth login`."
        ) from None


def _shards(dataset: str) -> dict[Split, list[str]]:
    info = HfApi().dataset_info(dataset)
    shards = defaultdict(list)
    for name in sorted(file.rfilename for file in info.siblings or []):
        if match := _SHARD.fullmatch(name.removeprefix("data/")):
            # One commit throughout, though the download may take hours.
            shards[SPLITS[match[1]]].append(f"datasets/{dataset}@{info.sha}/{name}")
    if not shards:
        raise InputError(
            f"{dataset}: it has no files such as data/train-00000-of-00027.parquet. "
            "Download it, and import the folder."
        )
    return shards


def _quotas(splits: list[Split], limit: int | None) -> dict[Split, int | None]:
    if limit is None:
        return dict.fromkeys(splits)
    quotas: dict[Split, int | None] = {}
    shares = {split: share for split, share in LIMIT_SHARES.items() if split in splits}
    while shares:
        whole = sum(shares.values())
        split, share = shares.popitem()
        quotas[split] = rows = math.ceil(limit * share / whole)
        limit -= rows
    return quotas


def _rows(shards: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for shard in shards:
        shown = re.sub("^datasets/|@[^/]+", "", shard)
        with HfFileSystem().open(shard) as file, ParquetFile(file) as table:
            present = table.schema_arrow.names
            if missing := [column for column in COLUMNS if column not in present]:
                raise InputError(
                    f"{shown}: it has no {missing[0]} column. A Hub dataset needs ROCOv2's: "
                    f"{', '.join(COLUMNS)}. Save another as images and a table, and import the folder."
                )
            wanted = [column for column in (*COLUMNS, CONCEPTS) if column in present]
            # A row group at a time: asking for batches would read ahead to the end of the file.
            groups = (table.read_row_group(group, wanted) for group in range(table.num_row_groups))
            for number, row in enumerate((row for group in groups for row in group.to_pylist()), 1):
                yield f"{shown}, row {number}", row


def _joined(concepts: list[str] | str | None) -> str:
    return concepts if isinstance(concepts, str) else ";".join(filter(None, concepts or []))
