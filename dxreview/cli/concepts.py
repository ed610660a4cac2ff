"""`dxreview concepts`."""

from functools import partial
from pathlib import Path

import click

from dxreview.cli.options import existing_path, ids_option, output_file, workspace_option
from dxreview.concepts.ways import WAYS
lazy from dxreview.concepts.predicting import concepts_of_files
lazy from dxreview.submissions import save_concepts
lazy from dxreview.workspace import Workspace


@click.command()
@click.argument("path", type=existing_path)
@click.option(
    "-o", "--output", type=output_file, required=True, help="The ID,CUIs file, or a .zip to submit."
)
@click.option("--method", type=click.Choice(list(WAYS)), help="Default: the one that did best on validation.")
@ids_option
@workspace_option
def concepts(path: Path, output: Path, method: str | None, ids: Path | None, root: Path) -> None:
    """Find the concepts of an image, or of every image in a folder or zip, without importing it."""
    note = partial(click.echo, err=True)
    found = concepts_of_files(Workspace.existing(root), path, method, ids, note)
    save_concepts(output, found, note)
    note(f"Wrote the concepts of {len(found):,} images to {output}.")
