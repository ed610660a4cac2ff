"""`dxreview export`."""

import shutil
import sys
import tempfile
from pathlib import Path

import click

from dxreview.cli.options import output_file, workspace_option
from dxreview.errors import InputError
from dxreview.review.export_formats import FORMATS
lazy from dxreview.review.export import write_export
lazy from dxreview.review.studies import read_studies, study_named
lazy from dxreview.workspace import DATABASE, Workspace

SUFFIXES = {suffix: name for name, (_, suffix) in FORMATS.items()}


@click.command()
@click.option("-o", "--output", type=output_file, help="The file to write. Default: standard output.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(list(FORMATS)),
    help="Default: by the file's name, or csv.",
)
@click.option("--study", metavar="NAME", help="Only this study's answers.")
@workspace_option
def export(output: Path | None, file_format: str | None, study: str | None, root: Path) -> None:
    """Write the raters' answers, with method names and under pseudonyms."""
    file_format = file_format or (SUFFIXES.get(output.suffix.lower()) if output else "csv")
    if file_format is None:
        raise InputError(
            f"{output}: the name gives no format. End it in {', '.join(SUFFIXES)}, or pass --format."
        )
    if not output and file_format in ("sqlite", "trl"):
        raise InputError(f"This format needs a file. Add -o answers{FORMATS[file_format].suffix}.")
    workspace = Workspace.existing(root)
    if output and output.resolve() == workspace.root / DATABASE:
        raise InputError(f"{output} is the workspace's own database. Choose another name.")
    with workspace.db.read() as connection:
        studies = [study_named(connection, study)] if study else list(read_studies(connection).values())
    with tempfile.TemporaryDirectory(dir=workspace.root) as folder:
        path = output or Path(folder, "answers")
        written = write_export(workspace, path, file_format, studies[0] if study else None)
        if not output:
            with path.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    for sealed in (each for each in studies if each.sealed):
        click.echo(f"{sealed.name} is still open, so its method names and scores are left out.", err=True)
    click.echo(f"Exported {written}.", err=True)
