"""`dxreview model`."""

from pathlib import Path

import click

from dxreview.cli import sharing
from dxreview.cli.options import workspace_option
from dxreview.jobs.inventory import Inventory
from dxreview.sections import as_text
from dxreview.workspace import Workspace
lazy from dxreview.flags import load_lexicon
lazy from dxreview.review.studies import read_studies
lazy from dxreview.versions import comparison, promotion, sections, trials
lazy from dxreview.versions.trials import start_trial

reason_option = click.option("--reason", default="", help="Why. It goes into the audit log.")


@click.group()
def model() -> None:
    """List, compare, try blind, promote, roll back, import and export the trained models."""


for command in (sharing.import_model, sharing.export, sharing.publish):
    model.add_command(command)


@model.command("list")
@workspace_option
def list_models(root: Path) -> None:
    """Show where each model came from, and which is current."""
    workspace = Workspace.existing(root)
    with workspace.db.read() as connection:
        inventory = Inventory.take(workspace, connection)
        click.echo(as_text([sections.lineage(inventory), *sections.history(inventory, connection)]))


@model.command()
@click.argument("name")
@workspace_option
def compare(name: str, root: Path) -> None:
    """Show how NAME's test captions differ from the current model's, and how its trial stands."""
    workspace = Workspace.existing(root)
    with workspace.db.read() as connection:
        inventory = Inventory.take(workspace, connection)
        current = inventory.incumbent_for(name).name
        changes = comparison.changes(
            connection, current, name, inventory.yardstick, load_lexicon(workspace.lexicon)
        )
        real, simulated = (trials.contest(connection, name, current, each) for each in (False, True))
        shown = [
            sections.trial(real),
            *([sections.trial(simulated)] if simulated.studies else []),
            comparison.summary(changes, current, name),
        ]
    click.echo(as_text(shown))


@model.command()
@click.argument("name")
@click.option(
    "--simulated", is_flag=True, help="Open it to simulated raters alone. It justifies no promotion."
)
@workspace_option
def trial(name: str, simulated: bool, root: Path) -> None:
    """Ask the raters to compare NAME with the current model, blind."""
    workspace = Workspace.existing(root)
    with workspace.db.write() as connection:
        current = Inventory.take(workspace, connection).incumbent_for(name).name
        study_id = start_trial(connection, name, current, simulated)
        title = read_studies(connection)[study_id].name
    who = f'`dxreview simulate --study "{title}"` answers it' if simulated else "raters get its cases first"
    click.echo(f"The trial is open, and {who}. Follow it with `dxreview model compare {name}`.")


@model.command()
@click.argument("name")
@reason_option
@workspace_option
def promote(name: str, reason: str, root: Path) -> None:
    """Make NAME the current model. Without a won trial, it takes a reason."""
    promotion.promote(Workspace.existing(root), name, reason)
    click.echo(f"{name} is now the current model.")


@model.command("roll-back")
@reason_option
@workspace_option
def roll_back(reason: str, root: Path) -> None:
    """Undo the latest promotion."""
    click.echo(f"{promotion.roll_back(Workspace.existing(root), reason)} is the current model again.")
