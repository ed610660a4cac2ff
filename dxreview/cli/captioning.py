"""`dxreview caption`."""

from functools import partial
from pathlib import Path

import click

from dxreview.cli.options import existing_path, ids_option, output_file, workspace_option
lazy from dxreview.captioning import caption_files
lazy from dxreview.submissions import save_captions
lazy from dxreview.workspace import Workspace


@click.command()
@click.argument("path", type=existing_path)
@click.option(
    "-o", "--output", type=output_file, required=True, help="The ID,Caption file, or a .zip to submit."
)
@click.option("--method", help="Such as sft, mixer+rerank or consensus. Default: the promoted model.")
@ids_option
@workspace_option
def caption(path: Path, output: Path, method: str | None, ids: Path | None, root: Path) -> None:
    """Caption an image, or every image in a folder or zip, without importing it."""
    note = partial(click.echo, err=True)
    captions = caption_files(Workspace.existing(root), path, method, ids, note)
    save_captions(output, captions)
    note(f"Wrote {len(captions):,} captions to {output}.")
