"""`dxreview backup` and `dxreview restore`."""

from pathlib import Path

import click

from dxreview.cli.options import existing_file, output_file, workspace_option
lazy from dxreview import backups
lazy from dxreview.backups import backup_chunks, backup_name
lazy from dxreview.errors import InputError
lazy from dxreview.files import replacing
lazy from dxreview.workspace import Workspace


@click.command()
@click.option("-o", "--output", type=output_file, help="Default: dxreview-backup-DATE-TIME.zip, here.")
@workspace_option
def backup(output: Path | None, root: Path) -> None:
    """Save the workspace as one zip file. The server can keep running."""
    workspace = Workspace.existing(root)
    output = output or Path(backup_name())
    if output.resolve().is_relative_to(workspace.root):
        raise InputError(
            f"{output} is inside the workspace, and would be lost with it. Name another with -o."
        )
    with replacing(output) as scratch:
        scratch.touch(mode=0o600)  # it holds patients' images
        with scratch.open("wb") as file:
            file.writelines(backup_chunks(workspace, room=output.parent))
    click.echo(output)


@click.command()
@click.argument("file", type=existing_file)
@workspace_option
def restore(file: Path, root: Path) -> None:
    """Make a new workspace from a backup. Everyone signs in again."""
    backups.restore(file, root)
    click.echo(f"Restored to {root}.")
