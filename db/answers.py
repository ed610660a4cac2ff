"""Answers, which only deleting their case removes, and running tallies of each showing's latest one."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    Connection,
    Float,
    ForeignKey,
    Index,
    Integer,
    Row,
    Table,
    Text,
    bindparam,
    func,
    literal_column,
    select,
)
from sqlalchemy.dialects.sqlite import insert

from db.accounts import users
from db.cases import cases
from db.rounds import rounds
from db.schema import metadata
from db.showings import sheets, showings

answers = Table(
    "answers",
    metadata,
    Column("showing_id", ForeignKey("showings.id"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    # Made by the browser, so that a retry is recognised.
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    # Ranks and marks refer to captions in the order shown.
    Column("ranks", JSON, nullable=False),
    Column("marks", JSON, nullable=False),
    Column("correction", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("reference_opened", Boolean, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("role", Text, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("created_at", Float, nullable=False, default=time.time),
    CheckConstraint("kind IN ('ranking', 'all_unacceptable', 'skip', 'unreadable', 'undo')", name="kind"),
    CheckConstraint("mode IN ('blind', 'assisted')", name="mode"),
)
# Literals, since SQLite does not match a partial index to bound values.
_set_aside = answers.c.kind.in_([literal_column("'skip'"), literal_column("'unreadable'")])
Index("ix_answers_set_aside", answers.c.created_at, sqlite_where=_set_aside)

tallies = Table(
    "tallies",
    metadata,
    Column("user_id", ForeignKey("users.id"), primary_key=True),
    Column("study_id", ForeignKey("studies.id"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("answers", Integer, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("last_at", Float, nullable=False),
)

_ADD = answers.insert()
_BY_ID = select(answers.c.showing_id).where(answers.c.id == bindparam("answer"))
_REVISION = select(answers).where(
    answers.c.showing_id == bindparam("showing"), answers.c.revision == bindparam("number")
)
_new = insert(tallies)
_TALLY = _new.on_conflict_do_update(
    index_elements=list(tallies.primary_key),
    set_={
        "answers": tallies.c.answers + _new.excluded.answers,
        "seconds": tallies.c.seconds + _new.excluded.seconds,
        "last_at": _new.excluded.last_at,
    },
)
_RATER = select(users.c.role, users.c.simulated).where(users.c.id == bindparam("user"))
_DONE = select(func.coalesce(func.sum(tallies.c.answers), 0)).where(tallies.c.user_id == bindparam("user"))
_latest = (answers.c.showing_id == showings.c.id) & (answers.c.revision == showings.c.revision)


def rater(connection: Connection, user_id: int) -> Row:
    return connection.execute(_RATER, {"user": user_id}).one()


def add(connection: Connection, **values: Any) -> None:
    connection.execute(_ADD, values)


def showing_of(connection: Connection, answer_id: str) -> int | None:
    return connection.scalar(_BY_ID, {"answer": answer_id})


def revision(connection: Connection, showing_id: int, number: int) -> Row:
    return connection.execute(_REVISION, {"showing": showing_id, "number": number}).one()


def tally(connection: Connection, user_id: int, study_id: int, kind: str, count: int, seconds: float) -> None:
    values = {"user_id": user_id, "study_id": study_id, "kind": kind, "answers": count, "seconds": seconds}
    connection.execute(_TALLY, {**values, "last_at": time.time()})


def done_by(connection: Connection, user_id: int) -> int:
    return connection.execute(_DONE, {"user": user_id}).scalar_one()


def pace(connection: Connection) -> Row:
    """How many `answers` members have given, and in how many `seconds`."""
    return connection.execute(
        select(func.total(tallies.c.answers).label("answers"), func.total(tallies.c.seconds).label("seconds"))
        .select_from(tallies.join(users))
        .where(
            ~users.c.simulated, users.c.role != "guest", tallies.c.kind.in_(["ranking", "all_unacceptable"])
        )
    ).one()


def progress_by_rater(connection: Connection, study_id: int) -> Sequence[Row]:
    """Everyone who has answered in the study, and the invited raters who have yet to."""

    def of(*kinds: str) -> Any:
        return func.coalesce(func.sum(tallies.c.answers).filter(tallies.c.kind.in_(kinds)), 0)

    mine = (tallies.c.user_id == users.c.id) & (tallies.c.study_id == study_id)
    return connection.execute(
        select(
            users.c.id,
            users.c.name,
            users.c.role,
            users.c.simulated,
            of("ranking", "all_unacceptable").label("answered"),
            of("skip").label("skipped"),
            of("unreadable").label("unreadable"),
            func.sum(tallies.c.seconds).label("seconds"),
            func.max(tallies.c.last_at).label("last_at"),
        )
        .select_from(users.outerjoin(tallies, mine))
        .where(
            tallies.c.user_id.is_not(None)
            | ((users.c.role == "rater") & ~users.c.disabled & ~users.c.simulated)
        )
        .group_by(users.c.id)
        .order_by(users.c.role == "guest", users.c.name)
    ).all()


def set_aside(connection: Connection, study_id: int, most: int) -> Sequence[Row]:
    """The newest standing skips and unreadable images."""
    return connection.execute(
        select(cases.c.source_id, users.c.name, answers.c.kind, answers.c.reason, answers.c.created_at)
        .select_from(answers.join(showings, _latest).join(rounds).join(users))
        .join(cases, cases.c.id == showings.c.case_id)
        .where(_set_aside, rounds.c.study_id + 0 == study_id)
        .order_by(answers.c.created_at.desc())
        .limit(most)
    ).all()


def latest(connection: Connection, study_id: int | None, user_id: int | None = None) -> Iterable[Row]:
    """Each showing's standing answer with its case as it was shown, round by round. `header` is JSON text."""
    sheet = sheets.c.content
    query = (
        select(
            answers,
            *showings.c["round_id", "case_id", "user_id", "sheet_id", "shuffle", "planted"],
            *rounds.c["study_id", "slate"],
            *cases.c["pool", "group_key", "reference"],
            func.json_extract(sheet, "$.image").label("image"),
            func.json_extract(sheet, "$.frame").label("frame"),
            func.json_extract(sheet, "$.header").label("header"),
            func.json_extract(sheet, "$.truth").is_not(None).label("synthetic"),
        )
        .select_from(showings.join(answers, _latest).join(rounds).join(sheets))
        .join(cases, cases.c.id == showings.c.case_id)
        .where(answers.c.kind != "undo")
        .order_by(showings.c.round_id, showings.c.user_id)
    )
    query = query if user_id is None else query.where(showings.c.user_id == user_id)
    return connection.execute(query if study_id is None else query.where(rounds.c.study_id + 0 == study_id))


def delete_for_cases(connection: Connection, case_ids: Sequence[int]) -> None:
    """Delete the cases' answers, showings, sheets and rounds, and take the answers out of the tallies."""
    shown = showings.c.case_id.in_(case_ids)
    standing = (
        select(showings.c.user_id, rounds.c.study_id, answers.c.kind, answers.c.seconds)
        .select_from(showings.join(answers, _latest).join(rounds))
        .where(shown, answers.c.kind != "undo")
    )
    for row in connection.execute(standing).all():
        connection.execute(
            tallies.update()
            .filter_by(user_id=row.user_id, study_id=row.study_id, kind=row.kind)
            .values(answers=tallies.c.answers - 1, seconds=tallies.c.seconds - row.seconds)
        )
    connection.execute(answers.delete().where(answers.c.showing_id.in_(select(showings.c.id).where(shown))))
    for sheet in set(connection.scalars(showings.delete().where(shown).returning(showings.c.sheet_id))):
        connection.execute(sheets.delete().where(sheets.c.id == sheet))
    connection.execute(rounds.delete().where(rounds.c.case_id.in_(case_ids)))
