"""One arm of benchmarks/preference_loop.py: simulated answers, a Mixer run on them, and its captions."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from preference_start import finish_runs, inventory_of
from pydantic import BaseModel

from db import candidates, cases
from db.secrets import secrets
from dxreview.datasets.cases import as_example
from dxreview.examples import Example, Header
from dxreview.imaging.store import ImageStore
from dxreview.jobs import orders
from dxreview.models.captioning import load_captioner, write_captions
from dxreview.pictures import Picture
from dxreview.reward.of_run import report_of_run
from dxreview.reward.report import RewardReport
from dxreview.simulation.panel import Panel, simulate
from dxreview.simulation.tastes import HiddenTaste
from dxreview.workspace import Workspace
from training import mixer
from training.job import Job

ANSWERS = 300
ANSWERED_ARMS = ("learned", "greedy", "shuffled", "opposite", "unreferenced")
ARMS = ("control", "oracle", *ANSWERED_ARMS, "thesis")


@dataclass(frozen=True)
class Seen:
    """A case as a simulated rater sees it."""

    example: Example
    truth: dict[str, Any] | None
    reference: str | None
    header: Header


class Result(BaseModel):
    captions: list[str]
    cpu_seconds: float = 0
    summary: dict[str, Any] = {}
    report: RewardReport | None = None


@dataclass(frozen=True)
class Trainer:
    source: Workspace  # only read, but for its cache
    start_from: str
    taste: HiddenTaste
    judged: list[Seen]
    options: dict[str, Any]

    def start(self) -> Result:
        model = inventory_of(self.source).captioner_named(self.start_from)
        return Result(captions=self._captions(self.source.run_folder(model.id).model))

    def arm(self, name: str, seed: int) -> Result:
        with copy_of(self.source, seed) as workspace:
            if name == "unreferenced":
                _drop_feedback_references(workspace)
            if answered := name in ANSWERED_ARMS:
                panel = Panel(replace(self.taste, opposite=name == "opposite"), seed=seed)
                simulate(workspace, replace(panel, noise=1) if name == "shuffled" else panel, ANSWERS)
            run_id = orders.order_training(
                workspace,
                "mixer",
                start_from=self.start_from,
                options=self._options(name),
                reward="learned" if answered else "thesis" if name == "thesis" else "clinical",
                simulated=answered,
            )
            began, run = time.process_time(), workspace.run_folder(run_id)
            summary = mixer.train_on(Job(run), self._oracle()) if name == "oracle" else mixer.train(run)
            return Result(
                cpu_seconds=time.process_time() - began,
                captions=self._captions(run.model),
                summary=summary,
                report=report_of_run(run),
            )

    def _options(self, arm: str) -> dict[str, Any]:
        if arm != "greedy":
            return self.options
        # The greedy caption takes one sample's place, so that as many are decoded and rewarded.
        samples = self.options.get("samples", inventory_of(self.source).profile.training.mixer.samples)
        return self.options | {"baseline": "greedy", "samples": samples - 1}

    def _oracle(self) -> mixer.Rewards:
        seen = seen_in(self.source, "train", "validation")
        by_picture = dict(zip(self._pictures(seen), seen, strict=True))
        return lambda pairs: [self.taste(pair.candidate, by_picture[pair.picture]) for pair in pairs]

    def _captions(self, model: Path) -> list[str]:
        captioner = load_captioner(inventory_of(self.source).profile, model, self.source.cache)
        return [written.plain for written in write_captions(captioner, self._pictures(self.judged))]

    def _pictures(self, seen: list[Seen]) -> list[Picture]:
        store = ImageStore(self.source.images)
        return [store.picture(case.example.image, case.example.frame) for case in seen]


def seen_in(workspace: Workspace, *pools: str) -> list[Seen]:
    with workspace.db.read() as connection:
        rows = cases.in_pool(connection, *pools)
    return [
        Seen(as_example(row), row.truth, row.reference, Header(**row.header)) for row in rows if row.reference
    ]


@contextmanager
def copy_of(source: Workspace, seed: int) -> Iterator[Workspace]:
    """With a database of its own, and links to the images, the cache and the finished runs."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "runs").mkdir()
        for folder in (source.images, source.cache, *source.runs.iterdir()):
            (root / folder.relative_to(source.root)).symlink_to(folder.resolve())
        for file in filter(Path.is_file, source.root.iterdir()):
            shutil.copy(file, root)
        workspace = Workspace(root)
        workspace.save_settings(workspace.settings.model_copy(update={"seed": seed}))
        # The key decides who is shown what, and in which order. A random one would make each run differ.
        with workspace.db.write() as connection:
            connection.execute(secrets.update().values(key=seed.to_bytes(32)))
        with closing(workspace.db):
            yield workspace


def _drop_feedback_references(workspace: Workspace) -> None:
    with workspace.db.write() as connection:
        rated = cases.in_pool(connection, "feedback")
        cases.rewrite(connection, [row._asdict() | {"reference": None} for row in rated])
        candidates.mark_unscored(connection, [row.id for row in rated])
    inventory = inventory_of(workspace)
    with workspace.db.read() as connection:
        unscored = candidates.unscored(connection, inventory.yardstick, "feedback", 10**9)
        orders.order_scores(inventory, connection, unscored)
    finish_runs(workspace)
