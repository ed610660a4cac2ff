"""Rounds: a case with one set of captions, waiting in a study's queue for its raters."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Row,
    Table,
    Text,
    bindparam,
    exists,
    func,
    null,
    select,
    type_coerce,
)

from db.candidates import candidates, methods
from db.cases import cases
from db.runs import seen_images
from db.schema import metadata

rounds = Table(
    "rounds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("case_id", ForeignKey("cases.id"), nullable=False),
    # Lowest first; null once a round with other captions has taken this one's place.
    Column("position", Integer),
    # Running counts, so that nothing has to scan answers. `taken` includes `answered`.
    Column("taken", Integer, nullable=False, default=0),
    Column("answered", Integer, nullable=False, default=0),
    # Each distinct caption with the candidates that wrote it. Its texts never change.
    Column("slate", JSON, nullable=False),
    Index(None, "study_id", "position", "taken", "answered"),
)
Index(
    "uq_rounds_current",
    rounds.c.case_id,
    rounds.c.study_id,
    unique=True,
    sqlite_where=rounds.c.position.is_not(None),
)

_COUNT = (
    rounds.update()
    .where(rounds.c.id == bindparam("round"))
    .values(
        taken=rounds.c.taken + bindparam("more_taken"),
        answered=rounds.c.answered + bindparam("more_answered"),
    )
    .returning(rounds.c.taken, rounds.c.answered)
)
_UNASSESSED, _ASSESSED = (
    select(candidates.c.id, assessment.label("assessment"), methods.c.name.label("method"))
    .join(methods)
    .where(candidates.c.case_id.in_(bindparam("cases", expanding=True)))
    for assessment in (null(), type_coerce(candidates.c.assessment, Text))
)
_WRITERS = (
    select(candidates.c.id, methods.c.name, methods.c.reranked)
    .join(methods)
    .where(candidates.c.case_id == bindparam("case"))
)


def captioned_cases(connection: Connection) -> Sequence[int]:
    return connection.scalars(select(candidates.c.case_id).distinct()).all()


def candidates_in_pool(connection: Connection, pool: str, case_ids: Sequence[int]) -> Sequence[Row]:
    """Those that may be shown: by case, and within a case from the newest method to the oldest."""
    learned = exists().where(seen_images.c.run_id == methods.c.run_id, seen_images.c.image == cases.c.image)
    return connection.execute(
        select(
            candidates.c.id,
            candidates.c.case_id,
            candidates.c.text,
            candidates.c.method_id,
            methods.c.name.label("method"),
            methods.c.run_id,
            cases.c.reference,
            cases.c.group_key,
        )
        .select_from(candidates.join(methods).join(cases, cases.c.id == candidates.c.case_id))
        # The concatenation keeps SQLite from walking the whole pool's index for each batch.
        .where(
            candidates.c.case_id.in_(case_ids), ~candidates.c.superseded, ~learned, cases.c.pool + "" == pool
        )
        .order_by(candidates.c.case_id, candidates.c.method_id.desc())
    ).all()


def assessed_candidates(
    connection: Connection, case_ids: Iterable[int], with_scores: bool = True
) -> dict[int, Row]:
    """Each `assessment` is left as JSON text, since many are never read."""
    found = connection.execute(_ASSESSED if with_scores else _UNASSESSED, {"cases": list(case_ids)})
    return {row.id: row for row in found}


def writers(connection: Connection, case_id: int) -> dict[int, Row]:
    """The method behind each of a case's candidates."""
    return {row.id: row for row in connection.execute(_WRITERS, {"case": case_id})}


def current(connection: Connection, study_id: int, case_ids: Sequence[int]) -> dict[int, Row]:
    found = select(rounds).where(
        rounds.c.case_id.in_(case_ids), rounds.c.study_id + 0 == study_id, rounds.c.position.is_not(None)
    )
    return {row.case_id: row for row in connection.execute(found)}


def add(connection: Connection, rows: list[dict[str, Any]]) -> None:
    if rows:
        connection.execute(rounds.insert(), rows)


def change(connection: Connection, rows: list[dict[str, Any]]) -> None:
    """Each row names its `round`, and gives the same columns as the others."""
    if rows:
        connection.execute(rounds.update().where(rounds.c.id == bindparam("round")), rows)


def count(connection: Connection, round_id: int, taken: int, answered: int) -> Row:
    """Add to a round's two counts, and return them."""
    values = {"round": round_id, "more_taken": taken, "more_answered": answered}
    return connection.execute(_COUNT, values).one()


def totals(connection: Connection, study_id: int, raters: int) -> Row:
    """How many `cases` a study has, and how many are `finished`."""
    return connection.execute(
        select(
            func.count().label("cases"), func.count().filter(rounds.c.answered >= raters).label("finished")
        )
        .select_from(rounds)
        .where(rounds.c.study_id == study_id, rounds.c.position.is_not(None))
    ).one()
