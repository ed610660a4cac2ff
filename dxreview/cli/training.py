"""`dxreview train` and `dxreview collect`."""

import time
from pathlib import Path

import click

from dxreview.cli.options import profile_option, workspace_option
from dxreview.cli.sharing import model_to_start_from
from dxreview.concepts.ways import CONCEPT_TRAINERS
from dxreview.errors import InputError
from dxreview.methods import CAPTIONERS, TRAINERS
lazy from dxreview.jobs import carrying, orders
lazy from dxreview.jobs.inventory import Inventory
lazy from dxreview.jobs.orders import NOTHING_TO_TRAIN_ON
lazy from dxreview.jobs.supervisor import TICK_SECONDS, Supervisor
lazy from dxreview.jobs.terminal import Terminal
lazy from dxreview.scoreboard import scoreboard_sections, standings
lazy from dxreview.sections import as_text
lazy from dxreview.workspace import Workspace


@click.command()
@click.argument("method", type=click.Choice([*TRAINERS, "all"]))
@click.option(
    "--from",
    "start_from",
    metavar="METHOD|PATH",
    help="Continue from this model, or from a full, LAVIS or LoRA checkpoint or an exported model. "
    "Default for mixer: the current model, or else sft.",
)
@click.option("--instruction", help="A preset (plain, expert, structured), or the text itself.")
@click.option("--steps", type=click.IntRange(1), help="Stop after this many steps at the latest.")
@click.option(
    "--reward", type=click.Choice(["learned", "clinical", "thesis"]), help="For mixer. Default: learned."
)
@click.option("--include-guests", is_flag=True, help="Fit the learned reward to guests' answers too.")
@click.option(
    "--simulated",
    is_flag=True,
    help="Fit it to the answers of the latest `dxreview simulate`, not to people's.",
)
@click.option(
    "--pack",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Train nothing here: write the run, with its images and models, to DIR for another machine.",
)
@workspace_option
@profile_option
def train(
    method: str,
    start_from: str | None,
    instruction: str | None,
    steps: int | None,
    reward: str | None,
    include_guests: bool,
    simulated: bool,
    pack: Path | None,
    root: Path,
    profile: str | None,
) -> None:
    """Train METHOD, and add its captions to the review queue. `all` trains whatever is missing."""
    if method != "mixer" and (reward or include_guests or simulated):
        raise InputError("--reward, --include-guests and --simulated are for `train mixer`.")
    if method == "all" and (start_from or instruction or steps or pack):
        raise InputError(
            "--from, --instruction, --steps and --pack are for one method. Name it in place of `all`."
        )
    if pack:
        carrying.require_new(pack)
    workspace = Workspace.existing(root)
    workspace.choose_profile(profile)
    ordered = None
    if method != "all":
        options = {key: value for key, value in (("instruction", instruction), ("max_steps", steps)) if value}
        if start_from and method in CAPTIONERS:
            start_from = model_to_start_from(workspace, start_from, instruction)
        ordered = orders.order_training(
            workspace,
            method,
            start_from=start_from,
            options=options,
            reward=reward or "learned",
            guests=include_guests,
            simulated=simulated,
        )
        if pack:
            click.echo(f"On the other machine: python -m training {carrying.pack(workspace, ordered, pack)}")
            click.echo(f"Then bring that folder back, and here: dxreview collect {pack}")
            return
    see_through(workspace, ordered)
    if method not in CONCEPT_TRAINERS:
        _print_scoreboard(workspace)


@click.command()
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path))
@workspace_option
def collect(path: Path, root: Path) -> None:
    """Take in a run that `train --pack` wrote and another machine has trained."""
    workspace = Workspace.existing(root)
    see_through(workspace, carrying.collect(workspace, path))
    _print_scoreboard(workspace)


def see_through(workspace: Workspace, ordered: int | None) -> None:
    supervisor, terminal = Supervisor(workspace, everything=ordered is None), Terminal(workspace)
    ended = []
    try:
        while supervisor.tick():
            ended += terminal.update()
            time.sleep(TICK_SECONDS)
    except KeyboardInterrupt:
        # Cancelled and not left in the queue, where a server would start it again at once.
        supervisor.cancel(*supervisor.own_runs, *filter(None, [ordered]))
        raise
    finally:
        ended += terminal.update()
    if any(run.status != "done" for run in ended):
        raise click.exceptions.Exit(1)
    with workspace.db.read() as connection:
        if supervisor.obstacle or not any(
            Inventory.take(workspace, connection).newest(kind) for kind in TRAINERS
        ):
            raise InputError(supervisor.obstacle or NOTHING_TO_TRAIN_ON)


def _print_scoreboard(workspace: Workspace) -> None:
    if found := standings(workspace):
        click.echo(as_text(scoreboard_sections(found)))
