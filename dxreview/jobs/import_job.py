"""The slow half of an import: reading files into the image store.

File names may be patients' names, and run folders are kept, backed up and carried to other
machines. So an import's source and manifest live in a private folder that lasts only as long as it.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dxreview.datasets.manifest import Manifest, pseudonyms
from dxreview.errors import InputError, cause_of
from dxreview.imaging.store import ImageStore
from dxreview.runs import RunFolder
lazy from dxreview.datasets.reading import read_dataset
lazy from dxreview.demo import write_demo

# A key for hashing patient ids. It is handed over in the environment, and never written down.
PATIENT_KEY = "DXREVIEW_PATIENT_KEY"


class ImportSource(BaseModel):
    path: Path | None  # None is the demo


def private_folder(run: RunFolder) -> RunFolder:
    return RunFolder(run.resolve(run.spec().options["private"]))


def read_source(run: RunFolder) -> dict[str, Any]:
    [source] = private_folder(run).rows("source", ImportSource)
    with tempfile.TemporaryDirectory() as scratch:
        path = source.path or Path(scratch) / "demo"
        if source.path is None:
            write_demo(path, progress=run.report)
        with without_names(path):
            private_folder(run).write_rows("manifest", [read_files(run, path)])
    return {}


def read_files(run: RunFolder, source: Path, every_zip: bool = False) -> Manifest:
    return read_dataset(
        source,
        ImageStore(run.resolve(run.spec().images)),
        pseudonyms(os.environ[PATIENT_KEY]),
        scratch=private_folder(run).path,
        every_zip=every_zip,
        progress=run.report,
    )


@contextmanager
def without_names(source: Path) -> Iterator[None]:
    """Keep an error's place and cause for the log, and take out the names."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{cause_of(error)} (`dxreview import PATH` names the file.)") from None
    except InputError as error:
        # What is left of a path is the name of a table, such as captions.csv.
        paths = rf"{re.escape(str(source))}(/[^:\n]*(?=/))?"
        message = re.sub(paths, "PATH", error.without_names()).replace(f"{source.parent}/", "…/")
        raise InputError(f"{message} (`dxreview import PATH` gives this with the names.)") from None
