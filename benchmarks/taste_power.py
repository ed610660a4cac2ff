"""How often the reward finds simulated raters' taste, and how often it finds one in shuffled answers.

python benchmarks/taste_power.py --workspace PREPARED

PREPARED is the `workspace` that preference_loop.py keeps. Nothing is trained, so many draws are affordable.
"""

import json
from pathlib import Path

import click
from preference_arms import ANSWERS, copy_of
from preference_start import inventory_of

from dxreview.jobs.feedback import sort_answers
from dxreview.reward import clinical
from dxreview.reward.choices import Choice
from dxreview.reward.fitting import models_of
from dxreview.reward.learning import learn
from dxreview.simulation.panel import Panel, habit_for, simulate
from dxreview.simulation.tastes import HiddenTaste
from dxreview.workspace import Workspace

MEASURED_AT = (30, 100, ANSWERS)


def answers_of(source: Workspace, panel: Panel) -> list[Choice]:
    with copy_of(source, panel.seed) as workspace:
        simulate(workspace, panel, ANSWERS)
        yardstick = inventory_of(workspace).yardstick
        with workspace.db.read() as connection:
            return sort_answers(connection, yardstick, simulated=True).choices


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--workspace", "root", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--draws", type=click.IntRange(1), default=20)
def main(root: Path, draws: int) -> None:
    workspace = Workspace.existing(root)
    taste = HiddenTaste(habit_for(workspace, None))
    for name, noise in {"taste": Panel.noise, "shuffled": 1}.items():
        drawn = [answers_of(workspace, Panel(taste, noise=noise, seed=seed)) for seed in range(draws)]
        for count in MEASURED_AT:
            fits = [learn(clinical(models_of(choices), ()), choices[:count]) for choices in drawn]
            found = {
                "uses_a_taste": sum(fit.extent != "weights" for fit in fits),
                "claims_a_gain": sum(bool(fit.beats_prior) for fit in fits),
            }
            click.echo(json.dumps({"simulated_raters": name, "answers": count, "draws": draws} | found))


if __name__ == "__main__":
    main()
