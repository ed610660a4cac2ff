"""`dxreview start` and `dxreview serve`."""

from pathlib import Path

import click
from click.core import ParameterSource

from dxreview.cli.options import existing_path, profile_option, url_option, workspace_option
from dxreview.space.hosting import space_id
lazy from dxreview.gpu import suggest_paper
lazy from dxreview.service import open_for_start, run_service
lazy from dxreview.space.starting import lay_out_workspace
lazy from dxreview.workspace import DATABASE, Workspace

DEMO_WORKSPACE = Path("workspace-demo")

port_option = click.option(
    "--port", type=click.IntRange(1, 65535), help="Default: 7860, or the next free one."
)
host_option = click.option(
    "--host",
    default=lambda: "0.0.0.0" if space_id() else "127.0.0.1",
    help="The address to listen on. Default: 127.0.0.1, and on a Space 0.0.0.0, which is every one.",
)


@click.command()
@click.argument("path", type=existing_path, required=False)
@click.option("--empty", is_flag=True, help="Start without the demo, to upload images from the page.")
@workspace_option
@profile_option
@host_option
@port_option
@url_option
def start(
    path: Path | None,
    empty: bool,
    root: Path,
    profile: str | None,
    host: str,
    port: int | None,
    url: str | None,
) -> None:
    """Import PATH, serve, and train, caption and score whatever is missing.

    With no PATH and no images in the workspace, it starts the built-in demo.
    """
    if path is None and not empty:
        root = own_or_demo(root)
    if space_id():
        root = lay_out_workspace(root, chosen=_root_was_chosen())
    workspace = open_for_start(root, path, profile, empty)
    if profile is None and workspace.settings.profile == "compact":
        suggest_paper()
    run_service(workspace, host, port, everything=True, url=url)


@click.command()
@workspace_option
@host_option
@port_option
@url_option
def serve(root: Path, host: str, port: int | None, url: str | None) -> None:
    """Serve a workspace, and run only what an admin asks for."""
    run_service(Workspace.existing(root), host, port, everything=False, url=url)


def own_or_demo(root: Path) -> Path:
    """The demo is public, so it stays out of the folder that the user's own images would go to."""
    return root if _root_was_chosen() or (root / DATABASE).exists() else DEMO_WORKSPACE


def _root_was_chosen() -> bool:
    return click.get_current_context().get_parameter_source("root") is not ParameterSource.DEFAULT
