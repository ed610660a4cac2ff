"""`dxreview user`."""

from pathlib import Path
from typing import Any

import click

from dxreview.cli.options import url_option, workspace_option
lazy from dxreview import accounts
lazy from dxreview.workspace import Workspace

LOCAL_URL = "http://127.0.0.1:7860/"


@click.group()
def user() -> None:
    """Invite, list, reset, sign out and disable accounts."""


@user.command()
@click.option("--role", type=click.Choice(["rater", "admin"]), default="rater", show_default=True)
@url_option
@workspace_option
def invite(role: Any, url: str | None, root: Path) -> None:
    """Print a link with which one person can create an account."""
    click.echo(f"{(url or LOCAL_URL).rstrip('/')}/{accounts.invite(Workspace.existing(root), role)}")


@user.command()
@click.argument("name")
@url_option
@workspace_option
def reset(name: str, url: str | None, root: Path) -> None:
    """Print a link with which NAME can choose a new password."""
    click.echo(f"{(url or LOCAL_URL).rstrip('/')}/{accounts.invite_to_reset(Workspace.existing(root), name)}")


@user.command("sign-out")
@click.argument("name")
@workspace_option
def sign_out(name: str, root: Path) -> None:
    """End every session of NAME, as after a lost laptop. The password stays."""
    accounts.sign_out_everywhere(Workspace.existing(root), name)


@user.command("withdraw-links")
@workspace_option
def withdraw_links(root: Path) -> None:
    """Void every invitation and reset link that has not been used."""
    accounts.withdraw_invitations(Workspace.existing(root))


@user.command("list")
@workspace_option
def list_accounts(root: Path) -> None:
    """List the accounts."""
    for member in accounts.members(Workspace.existing(root)):
        click.echo(f"{member.name}\t{member.role}\t{'disabled' if member.disabled else 'active'}")


@user.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Let NAME sign in again.")
@workspace_option
def disable(name: str, undo: bool, root: Path) -> None:
    """Sign NAME out and keep them out. Their answers stay."""
    accounts.set_disabled(Workspace.existing(root), name, not undo)
