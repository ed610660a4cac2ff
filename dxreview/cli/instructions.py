"""`dxreview instructions`."""

from pathlib import Path

import click

from dxreview.cli.options import json_option, workspace_option
lazy from dxreview.instructions import as_section, compare_instructions
lazy from dxreview.sections import as_text
lazy from dxreview.workspace import Workspace


@click.command()
@click.argument("choices", metavar="[INSTRUCTION]...", nargs=-1)
@click.option(
    "--method", metavar="NAME", help="Default: the newest sft model, or else the published captioner."
)
@click.option(
    "--images", type=click.IntRange(2), default=200, show_default=True, help="Caption at most this many."
)
@workspace_option
@json_option
def instructions(
    choices: tuple[str, ...], method: str | None, images: int, root: Path, as_json: bool
) -> None:
    """Compare a captioner's captions under several instructions, each a preset or the text itself.

    The default is the thesis's three: none, plain and expert.
    """
    comparison = compare_instructions(
        Workspace.existing(root), method, choices or ("none", "plain", "expert"), images
    )
    click.echo(comparison.model_dump_json() if as_json else as_text([as_section(comparison)]))
