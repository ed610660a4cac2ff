"""Everything that one study's answers say, as data."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from dxreview.errors import InputError
from dxreview.flags import Lexicon, load_lexicon
from dxreview.results import habits, outcomes
from dxreview.results.comparisons import comparisons
from dxreview.review.judgements import Judgement, read_judgements
from dxreview.review.studies import Study
from dxreview.statistics.bradley_terry import Ranking, rank
from dxreview.statistics.estimates import Rate
from dxreview.workspace import Workspace


class StudyReport(BaseModel):
    study: str
    kind: str
    simulated: bool
    answers: int
    raters: int
    patients: int
    ranking: Ranking
    length_controlled: Ranking
    by_mode: dict[str, Ranking]  # of blind and of assisted answers, where a study has both
    win_matrix: dict[str, dict[str, Rate | None]]
    outcomes: list[outcomes.Outcome]
    error_types: dict[str, dict[str, int]]
    agreement: habits.Agreement
    positions: list[habits.Position]
    predictors: list[habits.Predictor]


def counted_answers(
    connection: Connection, study: Study, guests: bool, with_scores: bool = True
) -> list[Judgement]:
    """The answers that judged captions. People's and simulated ones are never counted together."""
    if study.sealed:
        raise InputError(
            f"{study.name} is blind until it closes. Close it on the Study page to see its results."
        )
    return [
        answer
        for answer in read_judgements(connection, study.id, with_scores=with_scores)
        if answer.kind in ("ranking", "all_unacceptable")
        and answer.simulated == study.settings.simulated
        and study.counts(answer.answered_at)
        and (guests or answer.role != "guest")
    ]


def study_report(workspace: Workspace, study: Study, guests: bool) -> StudyReport:
    with workspace.db.read() as connection:
        answers = counted_answers(connection, study, guests)
    return report_on(study, answers, load_lexicon(workspace.lexicon))


def report_on(study: Study, answers: Sequence[Judgement], lexicon: Lexicon) -> StudyReport:
    games, modes = list(comparisons(answers)), sorted({answer.mode for answer in answers}, reverse=True)
    return StudyReport(
        study=study.name,
        kind=study.kind,
        simulated=study.settings.simulated,
        answers=len(answers),
        raters=len({answer.rater_id for answer in answers}),
        patients=len({answer.group for answer in answers}),
        ranking=rank(games),
        length_controlled=rank(games, control_length=True),
        by_mode={
            mode: rank(list(comparisons(answer for answer in answers if answer.mode == mode)))
            for mode in (modes if len(modes) > 1 else [])
        },
        win_matrix=outcomes.win_matrix(games),
        outcomes=outcomes.outcomes(answers, lexicon),
        error_types=outcomes.error_types(answers),
        agreement=habits.agreement(answers),
        positions=habits.positions(answers),
        predictors=habits.predictors(answers),
    )
