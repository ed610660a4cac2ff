"""A panel of simulated raters, who answer through the same queue as people."""

import math
from dataclasses import dataclass
from functools import partial
from random import Random

from sqlalchemy import Connection

from db import audit, cases, rounds
from dxreview.errors import InputError
from dxreview.review.rounds import close_study, create_study
from dxreview.review.simulated import Task, Verdict, answer_next, simulated_rater
from dxreview.review.studies import Study, StudySettings, read_studies, study_named
from dxreview.simulation.tastes import HiddenTaste
from dxreview.workspace import Workspace

USUAL_PHRASE = "shows"  # not "showing", which a model trained on figure captions mostly writes already


@dataclass(frozen=True)
class Panel:
    taste: HiddenTaste
    raters: int = 5
    careless: int = 1  # of them answer at random
    noise: float = 0.15  # the share of the others' answers that are random too
    seed: int = 0

    def ranks(self, values: list[float], rater: int, random: Random) -> list[int]:
        """How this rater, counted from 0, ranks captions that the taste values so."""
        if rater >= self.raters - self.careless or random.random() < self.noise:
            return random.sample(range(1, len(values) + 1), len(values))
        levels = sorted(set(values), reverse=True)
        return [levels.index(value) + 1 for value in values]


def habit_for(workspace: Workspace, phrase: str | None) -> str | None:
    """The phrase that raters are to like. None stands for the true size, which only a drawing has."""
    with workspace.db.read() as connection:
        drawn = all(case.truth for case in cases.in_pool(connection, "feedback", "test"))
    return (phrase or "").strip() or (None if drawn else USUAL_PHRASE)


def simulate(
    workspace: Workspace, panel: Panel, answers: int, study_name: str | None = None
) -> tuple[Study, int]:
    """Answer a new feedback study, or the simulated one named. Returns it and the number of answers given."""
    with workspace.db.write() as connection:
        if study_name is None:
            study = _new_study(connection, panel, answers)
        else:
            study = study_named(connection, study_name)
        if not (study.settings.simulated and study.open):
            raise InputError(f"{study.name!r} is not an open study for simulated raters. Leave out --study.")
        raters = {
            number: simulated_rater(connection, f"Simulated {study.id}.{number + 1}")
            for number in range(panel.raters)
        }
    random, given = Random(panel.seed), 0
    while raters and given < answers:
        number = random.choice(list(raters))
        # A transaction for each answer, so that people who are rating meanwhile do not wait.
        with workspace.db.write() as connection:
            if answer_next(
                connection, workspace, raters[number], study.id, partial(_decide, panel, number, random)
            ):
                given += 1
            else:
                del raters[number]
    with workspace.db.write() as connection:
        if study_name is None:
            close_study(connection, study.id)
        audit.record(connection, "simulate", f"{given:,} simulated answers in study {study.name}")
    return study, given


def _new_study(connection: Connection, panel: Panel, answers: int) -> Study:
    """With the usual number of raters for a case, unless the pool is too small for that many answers."""
    feedback = [case.id for case in cases.in_pool(connection, "feedback")]
    captioned = len(set(rounds.captioned_cases(connection)).intersection(feedback))
    if not captioned:
        raise InputError(
            "No feedback case has captions yet. Run `dxreview train all` or `import-captions` first."
        )
    needed = max(StudySettings().raters_per_case, math.ceil(answers / captioned))
    settings = StudySettings(simulated=True, raters_per_case=min(needed, panel.raters))
    number = 1 + sum(study.settings.simulated for study in read_studies(connection).values())
    study_id = create_study(connection, f"Simulation {number}", "feedback", settings)
    return read_studies(connection)[study_id]


def _decide(panel: Panel, rater: int, random: Random, task: Task) -> Verdict:
    values = [panel.taste(text, task) for text in task.texts]
    if task.planted is not None:
        values[task.planted] = -math.inf
    return Verdict(ranks=[*panel.ranks(values, rater, random)])
