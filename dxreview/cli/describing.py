"""`dxreview describe`."""

from pathlib import Path

import click

from dxreview.cli.options import json_option, workspace_option
lazy from dxreview.datasets import description, overview
lazy from dxreview.sections import Section, as_text
lazy from dxreview.workspace import Workspace

BARS, BAR_WIDTH, WORDS = 10, 40, 20


@click.command()
@json_option
@workspace_option
def describe(as_json: bool, root: Path) -> None:
    """Describe the imported captions and concepts: lengths, frequent phrases and counts."""
    found = description.describe(Workspace.existing(root))
    if as_json:
        click.echo(found.model_dump_json())
        return

    sections = [overview.captions_section(found)]
    if found.length:
        bars = overview.bars(found.length.histogram, BARS, 0.99)
        tallest = max(bar.captions for bar in bars)
        rows = [(words, f"{count:,}", "#" * -(-BAR_WIDTH * count // tallest)) for words, count in bars]
        words = [(word.text, f"{word.count:,}") for word in found.words[:WORDS]]
        sections += [
            Section("Caption length", "", ["Words", "Captions", ""], rows),
            Section("Frequent words", "", ["Word", "Count"], words),
            overview.phrases_section(found),
        ]
    click.echo(as_text([*sections, overview.concepts_section(found)]))
