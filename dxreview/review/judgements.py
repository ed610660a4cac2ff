"""Standing answers with everything that was judged, for fitting a reward and for export."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched

from sqlalchemy import Connection, Row

from db import answers, rounds
from dxreview.assessment import Assessment
from dxreview.examples import Header, Pool
from dxreview.review.checks import Check, outcome
from dxreview.review.forms import AnswerKind, Mark, renumbered
from dxreview.review.sheets import assessed
from dxreview.review.slates import Entry
from dxreview.review.studies import Study, StudyKind, read_studies

ANSWERS_AT_ONCE = 500


@dataclass(slots=True)
class SlateCaption:
    text: str
    candidate_ids: list[int]
    methods: list[str]
    assessment: Assessment | None  # as it stands now, which may be later than an answer
    is_reference: bool


@dataclass(slots=True)
class JudgedCaption(SlateCaption):
    position: int  # its place on the screen, from 0
    rank: int | None  # 1 is best; equal ranks are ties; None is below every ranked caption, in no order
    entry: int  # its place in the slate and the sheet
    marks: list[Mark]


@dataclass(slots=True)
class Judgement:
    answer_id: str
    revision: int
    study_id: int
    study: str
    study_kind: StudyKind
    case_id: int
    sheet_id: int
    pool: Pool
    group: str
    image: str
    frame: int
    header: Header
    reference: str | None
    synthetic: bool
    rater_id: int
    role: str
    simulated: bool
    mode: str
    reference_opened: bool
    seconds: float
    answered_at: float
    kind: AnswerKind
    reason: str
    correction: str
    captions: list[JudgedCaption]  # in the order shown, and ranked as if no caption had been planted
    shown: int  # how many captions were on the screen, a planted one included
    check: Check | None


def read_judgements(
    connection: Connection, study_id: int | None = None, rater_id: int | None = None, with_scores: bool = True
) -> Iterator[Judgement]:
    """The latest revision for each showing. One that was undone and not answered again is left out.

    Reading the scores is most of the work. Without them, no caption has an assessment.
    """
    studies = read_studies(connection)
    for rows in batched(answers.latest(connection, study_id, rater_id), ANSWERS_AT_ONCE, strict=False):
        candidates = rounds.assessed_candidates(connection, {row.case_id for row in rows}, with_scores)
        slates = {row.round_id: row.slate for row in rows}
        captions = {round_id: slate_captions(slate, candidates) for round_id, slate in slates.items()}
        for row in rows:
            yield _judgement(row, studies[row.study_id], captions[row.round_id])


def slate_captions(slate: list[Entry], candidates: dict[int, Row]) -> list[SlateCaption]:
    return [
        SlateCaption(
            text=entry["text"],
            candidate_ids=entry["candidates"],
            methods=[candidates[candidate].method for candidate in entry["candidates"]],
            assessment=assessed(entry, candidates),
            is_reference=entry["reference"],
        )
        for entry in slate
    ]


def _judgement(row: Row, study: Study, captions: list[SlateCaption]) -> Judgement:
    ranks = dict(zip(row.shuffle, row.ranks or [None] * len(row.shuffle), strict=True))
    marks, check = [Mark(**mark) for mark in row.marks], None
    if row.planted:
        marked = any(row.shuffle[mark.caption] == len(captions) for mark in marks)
        check = outcome(row.planted, ranks.pop(len(captions)), ranks[row.planted["original"]], marked)
    ranks = dict(zip(ranks, renumbered(list(ranks.values())), strict=True))
    judged = [
        JudgedCaption(
            text=captions[entry].text,
            candidate_ids=captions[entry].candidate_ids,
            methods=captions[entry].methods,
            assessment=captions[entry].assessment,
            is_reference=captions[entry].is_reference,
            position=place,
            rank=ranks[entry],
            entry=entry,
            marks=[mark for mark in marks if mark.caption == place],
        )
        for place, entry in enumerate(row.shuffle)
        if entry in ranks
    ]
    return Judgement(
        answer_id=row.id,
        revision=row.revision,
        study_id=study.id,
        study=study.name,
        study_kind=study.kind,
        case_id=row.case_id,
        sheet_id=row.sheet_id,
        pool=row.pool,
        group=row.group_key,
        image=row.image,
        frame=row.frame,
        header=Header.model_validate_json(row.header),
        reference=row.reference,
        synthetic=row.synthetic,
        rater_id=row.user_id,
        role=row.role,
        simulated=row.simulated,
        mode=row.mode,
        reference_opened=row.reference_opened,
        seconds=row.seconds,
        answered_at=row.created_at,
        kind=row.kind,
        reason=row.reason,
        correction=row.correction,
        captions=judged,
        shown=len(row.shuffle),
        check=check,
    )
