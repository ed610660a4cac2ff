"""What the preference benchmarks start from: a dataset, a scorer, `sft`, and captions to rate."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from db import candidates, runs
from dxreview.cli import main as dxreview
from dxreview.demo import write_demo
from dxreview.jobs import orders
from dxreview.jobs.caption_job import caption_and_score
from dxreview.jobs.inventory import Inventory
from dxreview.jobs.offers import offers
from dxreview.jobs.results import take_in
from dxreview.methods import TRAINERS
from dxreview.workspace import Workspace
from training.__main__ import train

# Twice the demo's. Only one caption in four gives a size, and a model needs enough of them to learn sizes.
STUDIES = 1_800
SFT_STEPS = 600  # three times the profile's, which is set for a quick first start


def prepared(folder: Path, data: Path | None = None, sft_steps: int = SFT_STEPS) -> Workspace:
    """From `data`, or from synthetic studies. Makes only what `folder` lacks."""
    root, studies = folder / "workspace", data or folder / "studies"
    if data is None and not (studies / "captions.csv").exists():
        write_demo(studies, STUDIES)
    if not (root / "runs").exists():
        with redirect_stdout(sys.stderr):
            dxreview(["import", str(studies), "--workspace", str(root)], standalone_mode=False)
    workspace = Workspace.existing(root)
    finish_runs(workspace)
    for kind, options in {"scorer": {}, "sft": {} if data else {"min_steps": sft_steps}}.items():
        if inventory_of(workspace).newest(kind) is None:
            orders.order_training(workspace, kind, options=options)
            finish_runs(workspace)
    caption_feedback_pool(workspace)
    return workspace


def caption_feedback_pool(workspace: Workspace) -> None:
    inventory = inventory_of(workspace)
    for offer in offers(inventory):
        with workspace.db.read() as connection:
            model = offer.model and offer.model.id
            if waiting := candidates.uncaptioned_cases(connection, offer.names[-1], model, "feedback", 10**9):
                orders.order_captions(inventory, connection, offer, waiting)
        finish_runs(workspace)


def finish_runs(workspace: Workspace) -> None:
    """What a supervisor does, but in this process, which has paid for its imports already."""
    for run in inventory_of(workspace).runs:
        if run.status in runs.ACTIVE:
            print(run.title, file=sys.stderr)
            job = train if run.kind in TRAINERS else caption_and_score
            take_in(workspace, run, job(workspace.run_folder(run.id)))


def inventory_of(workspace: Workspace) -> Inventory:
    with workspace.db.read() as connection:
        return Inventory.take(workspace, connection)
