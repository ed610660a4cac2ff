"""The admin's page for starting, watching and cancelling runs."""

import time
from collections.abc import Sequence
from typing import Any

import gradio as gr
import pandas as pd
from sqlalchemy import Row

from db import runs
from dxreview.jobs import orders
from dxreview.jobs.feedback import sort_answers
from dxreview.jobs.inventory import Inventory
from dxreview.jobs.progress import duration, view_of
from dxreview.jobs.supervisor import Supervisor
from dxreview.methods import TRAINERS
from dxreview.reward import Reward
from dxreview.reward.fitting import weight_rows
from dxreview.reward.of_run import reward_in_words
from dxreview.runs import RunFolder
from dxreview.web import curves
from dxreview.web.handlers import on_load, shows_errors, text_table

REFRESH_SECONDS = 2
REWARDS = [("Learned from the answers", "learned"), ("Clinical", "clinical"), ("Thesis", "thesis")]
NEXT_STEP = "Next: [compare it with the current model, and try it blind](models)."


def build(supervisor: Supervisor) -> None:
    gr.Markdown("# Retrain")
    with gr.Row():
        with gr.Column(scale=2, min_width=340):
            answers = gr.Markdown(elem_id="answers", container=True)
            guests = gr.Checkbox(
                label="Include guests' answers", visible=supervisor.workspace.settings.public
            )
            parent = gr.Dropdown(label="Start from", interactive=True)
            with gr.Accordion("Reward and length", open=False):
                reward = gr.Radio(REWARDS, value="learned", label="Reward")
                steps = gr.Number(label="Steps", precision=0, minimum=1)
            retrain = gr.Button("Retrain", variant="primary")
            prepare = gr.Button("Prepare whatever is missing")
            gr.HTML("<dx-preparation></dx-preparation>", js_on_load=None)
        with gr.Column(scale=5):
            with gr.Row(equal_height=True):
                watched = gr.Dropdown(label="Run", interactive=True, scale=2)
                state = gr.Textbox(label="State", interactive=False, max_lines=12, scale=4)
            cancel = gr.Button("Cancel this run", variant="stop", visible=False)
            comparing = gr.Markdown(NEXT_STEP, visible=False)
            plots = curves.plots()
            weights = text_table("Weights of this run's reward")

    page = RetrainPage(supervisor)
    # One gr.State anywhere makes every tab hold a connection open, and a browser allows six.
    statuses = gr.Textbox(visible="hidden")
    watching = [state, cancel, comparing, *plots, weights]
    quietly: dict[str, Any] = {"show_progress": "hidden"}
    on_load(page.statuses, [statuses])
    on_load(page.default_steps, [steps])
    timer = gr.Timer(REFRESH_SECONDS)
    timer.tick(page.statuses, None, statuses, **quietly)
    statuses.change(page.run_choices, watched, watched, **quietly)
    statuses.change(page.parent_choices, None, parent, **quietly)
    gr.on([statuses.change, guests.change], page.answers, guests, answers, **quietly)
    gr.on([timer.tick, watched.change], page.watch, watched, watching, **quietly)
    retrain.click(page.retrain, [parent, reward, steps, guests], watched, **quietly)
    cancel.click(supervisor.cancel, watched, None, **quietly)
    prepare.click(page.prepare)


class RetrainPage:
    def __init__(self, supervisor: Supervisor) -> None:
        self.supervisor = supervisor
        self.workspace = supervisor.workspace

    def statuses(self) -> str:
        """Whatever is slow to draw is drawn again only when this changes."""
        return repr([(run.id, run.status) for run in self._runs()])

    @shows_errors
    def default_steps(self) -> int | None:
        return self._inventory().profile.training.mixer.max_steps

    def run_choices(self, watched: int | None) -> gr.Dropdown:
        recorded = self._runs()[::-1]
        likely = [run for run in recorded if run.kind in TRAINERS or run.status != "done"] or recorded
        return gr.Dropdown(
            choices=[(f"{run.id}. {run.title}", run.id) for run in recorded],
            value=watched or (likely[0].id if likely else None),
        )

    @shows_errors
    def parent_choices(self) -> gr.Dropdown:
        inventory = self._inventory()
        usual = inventory.mixer_start
        return gr.Dropdown(choices=[run.name for run in inventory.captioners], value=usual and usual.name)

    @shows_errors
    def answers(self, guests: bool) -> str:
        yardstick = self._inventory().yardstick
        with self.workspace.db.read() as connection:
            return sort_answers(connection, yardstick, guests, with_scores=False).describe()

    def watch(self, run_id: int | None) -> tuple[Any, ...]:
        run = next((run for run in self._runs() if run.id == run_id), None)
        if run is None:
            return "No run yet.", *[gr.update(visible=False)] * (len(curves.CURVES) + 3)
        folder = self.workspace.run_folder(run.id)
        weights = _weights(folder)
        return (
            self._state(run),
            gr.update(visible=run.status in runs.ACTIVE),
            gr.update(visible=run.status == "done" and run.kind == "mixer" and run.requested),
            *curves.drawn(folder.progress()),
            gr.update(value=weights, visible=not weights.empty),
        )

    @shows_errors
    def retrain(self, parent: str | None, reward: str, steps: int | None, guests: bool) -> gr.Dropdown:
        options = {"max_steps": steps} if steps else {}
        run_id = orders.order_training(
            self.workspace, "mixer", start_from=parent, options=options, reward=reward, guests=guests
        )
        return self.run_choices(run_id)

    def prepare(self) -> None:
        self.supervisor.prepare_everything()
        gr.Info("Anything that is missing starts in a moment.")

    def _state(self, run: Row) -> str:
        view = view_of(self.workspace, run)
        if run.status == "done":
            took = f"Done in {duration(run.finished_at - run.started_at)}."
            return "\n".join([took, run.summary.get("report", ""), *run.summary.get("notes", [])]).strip()
        if run.status == "running":
            elapsed = f"Running for {duration(time.time() - run.started_at)}"
            return " · ".join(filter(None, [elapsed, view.detail, view.time_left]))
        return {
            "queued": "Waiting for the run before it.",
            "cancelled": "Cancelled.",
            "failed": f"Failed: {run.error}\nThe whole log is runs/{run.id}/log.txt in the workspace.",
        }[run.status]

    def _runs(self) -> Sequence[Row]:
        with self.workspace.db.read() as connection:
            return runs.all_runs(connection)

    def _inventory(self) -> Inventory:
        with self.workspace.db.read() as connection:
            return Inventory.take(self.workspace, connection)


def _weights(folder: RunFolder) -> pd.DataFrame:
    if not folder.reward.exists():
        return pd.DataFrame()
    reward = Reward.model_validate_json(folder.reward.read_bytes())
    title = f"This run ({reward_in_words(folder)})"
    return pd.DataFrame(
        {
            "Feature": row.feature,
            "Clinical": f"{row.clinical:+.3f}",
            title: f"{row.learned:+.3f}",
            "Measured by": reward.models.get(row.feature, "rules"),
        }
        for row in weight_rows(reward, has_reference=True)
    )
