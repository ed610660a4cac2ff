"""`dxreview space`."""

from pathlib import Path

import click

from dxreview.cli.options import workspace_option
from dxreview.cli.serving import own_or_demo
from dxreview.cli.training import see_through
from dxreview.errors import InputError
lazy from dxreview.service import open_for_start
lazy from dxreview.space.publishing import publish_space, refuse_unless_public
lazy from dxreview.space.starting import SECRET


@click.command()
@click.argument("repository", metavar="OWNER/NAME")
@click.option("--public", is_flag=True, help="Let anyone open it. By default the Space is private.")
@workspace_option
def space(repository: str, public: bool, root: Path) -> None:
    """Publish a public workspace as a Hugging Face Space. With no workspace, it prepares the demo."""
    if repository.count("/") != 1:
        raise InputError(f"{repository}: name the Space as OWNER/NAME.")
    workspace = open_for_start(own_or_demo(root), None, None)
    refuse_unless_public(workspace)
    if workspace.settings.demo:
        see_through(workspace, None)
    click.echo(publish_space(workspace, repository, public))
    click.echo(f"To be its admin, add the secret {SECRET} in the Space's settings.", err=True)
