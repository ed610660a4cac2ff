"""A promotion trial as a study: two methods on the test pool, wholly blind, one answer a case."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection

from db import rounds
from dxreview.errors import InputError
from dxreview.review.frozen import used_groups
from dxreview.review.judgements import Judgement, read_judgements
from dxreview.review.rounds import create_study
from dxreview.review.slates import MOST_CAPTIONS
from dxreview.review.studies import Study, StudySettings, ensure_default_study, read_studies


@dataclass(frozen=True)
class Outcome:
    case_id: int
    group: str
    score: float  # 1 if the challenger won, 0 if it lost, 0.5 for a tie or two unacceptable captions
    fresh: bool  # no earlier study or trial used this patient
    answered_at: float


@dataclass(frozen=True)
class Trial:
    study: Study
    challenger: str
    incumbent: str
    cases: int
    waiting: int  # of them
    outcomes: list[Outcome]  # in the order answered


def create_trial(
    connection: Connection,
    name: str,
    challenger: str,
    incumbent: str,
    most_cases: int | None = None,
    simulated: bool = False,
    decided: Collection[int] = (),
) -> int:
    if challenger == incumbent:
        raise InputError(f"A trial needs two methods, and both are {challenger}. Choose another.")
    ensure_default_study(connection)
    # Raters keep the guide that they know, and see the reference only if they usually may.
    usual = next(iter(read_studies(connection).values())).settings
    settings = StudySettings(
        raters_per_case=1,
        reference="request" if usual.reference == "request" else "hidden",
        guide=usual.guide,
        methods={challenger: True, incumbent: True},
        later_methods=False,
        most_cases=most_cases,
        challenger=challenger,
        simulated=simulated,
    )
    return create_study(connection, name, "trial", settings, decided)


def read_trial(connection: Connection, study_id: int) -> Trial:
    """A case's first answer is its outcome. Those that arrive after the trial has closed are left out."""
    study = read_studies(connection)[study_id]
    challenger = study.settings.challenger
    assert challenger is not None
    [incumbent] = study.settings.methods.keys() - {challenger}
    used = used_groups(connection, study)
    outcomes: dict[int, Outcome] = {}
    answers = read_judgements(connection, study_id, with_scores=False)
    for answer in sorted(answers, key=lambda answer: answer.answered_at):
        in_time = study.counts(answer.answered_at)
        if in_time and answer.kind in ("ranking", "all_unacceptable") and answer.case_id not in outcomes:
            outcomes[answer.case_id] = Outcome(
                answer.case_id,
                answer.group,
                _score(answer, challenger),
                answer.group not in used,
                answer.answered_at,
            )
    cases, finished = rounds.totals(connection, study_id, 1)
    return Trial(study, challenger, incumbent, cases, cases - finished, list(outcomes.values()))


def _score(answer: Judgement, challenger: str) -> float:
    ranks = {challenger in caption.methods: caption.rank or MOST_CAPTIONS + 1 for caption in answer.captions}
    return 0.5 if ranks[True] == ranks[False] else float(ranks[True] < ranks[False])
