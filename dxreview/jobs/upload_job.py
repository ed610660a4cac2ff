"""Reading what an admin uploaded, for its preview."""

import json
import shutil
from pathlib import Path
from typing import Any

from dxreview.datasets.files import is_table
from dxreview.datasets.labels import role_of
from dxreview.datasets.manifest import Manifest
from dxreview.errors import InputError
from dxreview.jobs.import_job import read_files
from dxreview.runs import RunFolder
lazy from dxreview.datasets.predictions import read_predictions


def read_upload(run: RunFolder) -> dict[str, Any]:
    options, folder = run.spec().options, run.resolve("files")
    if not options["method"]:
        _name_the_captions(folder)
    first, *others = folder.iterdir()
    source = folder if others else first
    try:
        manifest = read_predictions(source) if options["method"] else read_files(run, source, every_zip=True)
    except InputError as error:
        raise InputError(str(error).replace(str(folder), "upload")) from None
    finally:
        shutil.rmtree(folder)

    # The way back to a file is the upload's time and its path there, not this passing folder.
    written = manifest.model_dump_json()
    for spelling in (str(folder), folder.as_posix()):
        written = written.replace(json.dumps(spelling, ensure_ascii=False)[1:-1], options["shown_as"])
    run.write_rows("manifest", [Manifest.model_validate_json(written)])
    return {}


def _name_the_captions(folder: Path) -> None:
    """One table that was picked along with images holds their captions, whatever it is called."""
    picked = list(folder.iterdir())
    tables = [path for path in picked if is_table(path) and role_of(path.name) in (None, "caption")]
    if len(picked) > 1 and len(tables) == 1 and role_of(tables[0].name) is None:
        tables[0].rename(tables[0].with_stem("captions"))
