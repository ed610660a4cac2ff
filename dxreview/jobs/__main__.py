"""`python -m dxreview.jobs RUN_FOLDER` does an import, caption or score run. None opens the database."""

import sys
from pathlib import Path
from typing import Any

from dxreview.runs import RunFolder
lazy from dxreview.jobs.caption_job import caption_and_score
lazy from dxreview.jobs.import_job import read_source
lazy from dxreview.jobs.upload_job import read_upload


def work(run: RunFolder) -> dict[str, Any]:
    if run.spec().kind == "import":
        return read_source(run)
    if run.spec().kind == "upload":
        return read_upload(run)
    return caption_and_score(run)


if __name__ == "__main__":
    sys.exit(RunFolder(Path(sys.argv[1])).execute(work))
