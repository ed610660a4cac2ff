"""`dxreview preview`."""

from pathlib import Path

import click

from dxreview.cli.options import existing_file, output_file
from dxreview.errors import InputError
from dxreview.files import replacing
lazy from dxreview.imaging.sources import file_picture


@click.command()
@click.argument("file", type=existing_file)
@click.option("-o", "--output", required=True, type=output_file, metavar="PNG", help="The file to write.")
def preview(file: Path, output: Path) -> None:
    """Write an image as readers and models first see it.

    FILE is DICOM, PNG, JPEG or TIFF. Of several frames, the key frame is written. Needs no workspace.
    """
    if output.exists() and output.samefile(file):
        raise InputError(f"{output}: the preview would replace the image itself; give -o another name")
    view = file_picture(file).load()
    with replacing(output) as scratch:
        view.save(scratch, "PNG")
