"""Finding the concepts of files with a workspace's models, without adding them to the workspace."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tqdm import tqdm

from db import runs
from dxreview.captioning import caption_files
from dxreview.concepts.trained import chosen_way
from dxreview.imaging.store import ImageStore
from dxreview.jobs.inventory import Inventory
from dxreview.submissions import submission_images
from dxreview.workspace import Workspace
lazy from dxreview.concepts.detector import Detector
lazy from dxreview.concepts.linker import Linker


def concepts_of_files(
    workspace: Workspace, path: Path, way: str | None, ids: Path | None, note: Callable[[str], None]
) -> dict[str, Sequence[str]]:
    """Each image's concepts, likeliest first, by id, in a submission's order."""
    with workspace.db.read() as connection:
        chosen, run = chosen_way(Inventory.take(workspace, connection), connection, way)
        captioner = runs.get(connection, run.parent_id).name if run.parent_id else None
    if way is None and run.summary["concept_f1"]:
        note(f"Using {chosen}, which did best on validation (F1 {run.summary['concept_f1'][chosen]:.3f}).")
    folder = workspace.run_folder(run.id)
    if chosen == "linker":
        linker = Linker.load(folder.model, folder.lexicon)
        captions = caption_files(workspace, path, captioner, ids, note)
        linked = linker.link(list(captions.values()))
        if unknown := sum(not own for own in linked):
            note(f"Unknown, and so left empty: {unknown:,} of {len(linked):,} images.")
        return dict(zip(captions, linked, strict=True))

    with tempfile.TemporaryDirectory() as scratch:
        store = ImageStore(Path(scratch) / "images")
        images = submission_images(path, store, ids, note)
        pictures = [store.picture(entry.image, entry.key_frame) for entry in images.values()]

        detector = Detector.load(folder.model, workspace.cache)
        with tqdm(desc="Reading images", leave=False, disable=None) as bar:

            def progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            detector.features.fill(pictures, progress)
        return dict(zip(images, detector.detect(pictures, chosen), strict=True))
