"""`import` and `import-captions`."""

from functools import partial
from pathlib import Path

import click
lazy from tqdm import tqdm

from dxreview.cli.options import existing_file, json_option, workspace_option
from dxreview.errors import InputError
lazy from dxreview.datasets.hub import dataset_named, read_hub_dataset
lazy from dxreview.datasets.intake import take_in
lazy from dxreview.datasets.manifest import patient_key, pseudonyms
lazy from dxreview.datasets.predictions import method_name, read_predictions, store_predictions
lazy from dxreview.datasets.reading import read_dataset
lazy from dxreview.datasets.traces import adding_images
lazy from dxreview.examples import Pool
lazy from dxreview.imaging.store import ImageStore
lazy from dxreview.jobs.plan import needs
lazy from dxreview.workspace import Workspace


@click.command("import")
@click.argument("path")
@click.option(
    "--pool",
    type=click.Choice(["train", "validation", "feedback", "test"]),
    help="Put every new case in this pool. Raters see feedback, and test in an evaluation study.",
)
@click.option("--concepts", type=existing_file, help="The ID,CUIs table, in place of concepts.csv.")
@click.option("--concept-names", type=existing_file, help="The CUI,Name table, in place of cui_names.csv.")
@click.option("--limit", type=click.IntRange(1), metavar="ROWS", help="Fetch only so many rows from the Hub.")
@json_option
@workspace_option
def import_dataset(
    path: str,
    pool: Pool | None,
    concepts: Path | None,
    concept_names: Path | None,
    limit: int | None,
    as_json: bool,
    root: Path,
) -> None:
    """Import images and their captions.

    PATH is a folder, a zip file, one image, an ID,Caption table beside its images,
    or a dataset on the Hugging Face Hub, such as eltorio/ROCOv2-radiology.
    Importing twice adds nothing.
    """
    local = Path(path).exists()
    on_hub = None if local else dataset_named(path)
    if not (path and (local or on_hub)):
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    if local and limit:
        raise InputError(
            "--limit is for a dataset on the Hub. For part of a folder, import a table of its rows."
        )
    workspace = Workspace(root)
    workspace.refuse_if_demo()
    with adding_images(workspace), tqdm(unit="file", disable=None, leave=False) as bar:

        def progress(stage: str, done: int, total: int) -> None:
            bar.desc, bar.total = stage, total
            bar.update(done - bar.n)

        read = partial(
            read_dataset,
            store=ImageStore(workspace.images),
            pseudonym=pseudonyms(patient_key(workspace)),
            concepts=concepts,
            concept_names=concept_names,
            scratch=workspace.cache,
            progress=progress,
        )
        manifest = (
            read_hub_dataset(on_hub, limit, read, workspace.cache, progress) if on_hub else read(Path(path))
        )
        with workspace.db.write() as connection:
            report = take_in(connection, workspace, manifest, pool)
            needed = needs(connection)
    for note in report.notes:
        click.echo(note, err=True)
    click.echo(report.model_dump_json(exclude={"captioned"}) if as_json else report.summary())
    if needed:
        click.echo(needed, err=True)


@click.command("import-captions")
@click.argument("file", type=existing_file)
@click.option("--method", required=True, metavar="NAME", help="What to call the model that wrote them.")
@json_option
@workspace_option
def import_captions(file: Path, method: str, as_json: bool, root: Path) -> None:
    """Add an outside model's captions as a method.

    FILE is an ID,Caption table for images that were imported before.
    """
    workspace, name, table = Workspace.existing(root), method_name(method), read_predictions(file)
    with workspace.db.write() as connection:
        report = store_predictions(connection, table, name)
    for note in report.notes:
        click.echo(note, err=True)
    click.echo(report.model_dump_json() if as_json else report.summary())
    click.echo("`dxreview serve` lets raters compare them.", err=True)
