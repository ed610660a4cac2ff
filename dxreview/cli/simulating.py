"""`dxreview simulate`."""

from pathlib import Path

import click

from dxreview.cli.options import workspace_option
from dxreview.errors import InputError
lazy from dxreview.jobs.feedback import report_on_answers
lazy from dxreview.simulation import panel
lazy from dxreview.simulation.tastes import HiddenTaste
lazy from dxreview.workspace import Workspace


@click.command(context_settings={"show_default": True})
@click.option("--answers", type=click.IntRange(1), default=300, help="How many, in all.")
@click.option("--raters", type=click.IntRange(1, 1000), default=5)
@click.option("--careless", type=click.IntRange(0), help="How many answer at random. Default: one in five.")
@click.option(
    "--noise", type=click.FloatRange(0, 1), default=0.15, help="The others' share of random answers."
)
@click.option(
    "--phrase",
    help="Words that they like. Default: the true size on synthetic studies, and `shows` on others.",
)
@click.option("--opposite", is_flag=True, help="They prefer captions without the phrase, or without a size.")
@click.option("--study", help="Answer this simulated study, such as a trial, in place of a new one.")
@click.option("--seed", type=int, default=0)
@workspace_option
def simulate(
    answers: int,
    raters: int,
    careless: int | None,
    noise: float,
    phrase: str | None,
    opposite: bool,
    study: str | None,
    seed: int,
    root: Path,
) -> None:
    """Add answers from simulated raters with a hidden taste. They never count as people's."""
    if careless is not None and careless > raters:
        raise InputError(f"--careless is {careless}, but there are only {raters} raters.")
    workspace = Workspace.existing(root)
    taste = HiddenTaste(panel.habit_for(workspace, phrase), opposite)
    members = panel.Panel(taste, raters, raters // 5 if careless is None else careless, noise, seed)
    answered, given = panel.simulate(workspace, members, answers, study)
    click.echo(f"{answered.name}: {given:,} simulated answers from {raters} raters who prefer {taste}.")
    if given < answers:
        click.echo("The study has no more cases for them.", err=True)
    if answered.kind == "feedback":
        click.echo(report_on_answers(workspace, simulated=True).verdict)
        click.echo("To retrain on these answers: dxreview train mixer --simulated", err=True)
