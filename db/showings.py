"""Showings: one round as it was put before one rater, with their draft."""

import time
from collections.abc import Sequence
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
    UniqueConstraint,
    bindparam,
    or_,
    select,
)

from db.accounts import users
from db.cases import cases
from db.rounds import rounds
from db.schema import metadata

HELD = "held"  # in the rater's line, and keeping one of the round's places for them
OFFERED = "offered"  # in the rater's line without a place: a guest's, or a draft whose place has gone
RELEASED = "released"
ANSWERED = "answered"
SKIPPED = "skipped"

# Captions, scores and flags as they stood when they were shown. A row never changes.
sheets = Table(
    "sheets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("content", JSON, nullable=False),
)

showings = Table(
    "showings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("round_id", ForeignKey("rounds.id"), nullable=False),
    Column("case_id", ForeignKey("cases.id"), nullable=False),
    Column("user_id", ForeignKey("users.id"), nullable=False),
    Column("sheet_id", ForeignKey("sheets.id"), nullable=False, index=True),
    # For each place on the screen, the caption's index in the slate and the sheet.
    Column("shuffle", JSON, nullable=False),
    # A caption with a known error, made for this rater. In `shuffle` it is the one after the slate's last.
    Column("planted", JSON(none_as_null=True)),
    Column("state", Text, nullable=False),
    # Whether it counts toward the raters per case; a guest's does not.
    Column("counted", Boolean, nullable=False),
    # These two hold for the rater and the case, across rounds and studies.
    Column("blind", Boolean, nullable=False),
    Column("reference_opened", Boolean, nullable=False),
    # Until then the rater is taken to be reading it, and nobody else can take its place.
    Column("on_screen_until", Float, nullable=False, default=0),
    Column("revision", Integer, nullable=False, default=0),
    Column("draft", JSON(none_as_null=True)),
    Column("created_at", Float, nullable=False, default=time.time),
    UniqueConstraint("round_id", "user_id"),
    Index(None, "case_id", "user_id"),
    Index(None, "state", "user_id"),
    CheckConstraint("state IN ('held', 'offered', 'released', 'answered', 'skipped')", name="state"),
    # Browsers keep these ids in their outboxes, so a deleted one must never come back as another case.
    sqlite_autoincrement=True,
)

_PLACED = select(
    showings.c.id,
    showings.c.round_id,
    showings.c.state,
    showings.c.counted,
    showings.c.user_id,
    showings.c.on_screen_until,
    showings.c.draft.is_not(None).label("drafted"),
    rounds.c.study_id,
    rounds.c.position,
).join(rounds)
_LINE = _PLACED.where(
    or_(showings.c.state == HELD, showings.c.state == OFFERED), showings.c.user_id == bindparam("user")
).order_by(showings.c.id)
_WHOLE = (
    select(showings, rounds.c.study_id, rounds.c.position, rounds.c.slate, sheets.c.content.label("sheet"))
    .select_from(showings.join(rounds).join(sheets))
    .where(showings.c.id == bindparam("showing"), showings.c.user_id == bindparam("user"))
)
_OF_CASE = select(showings.c.id, showings.c.round_id, showings.c.blind, showings.c.reference_opened).where(
    showings.c.case_id == bindparam("case"), showings.c.user_id == bindparam("user")
)
_ADD = showings.insert().returning(showings.c.id)
_CHANGE = showings.update().where(showings.c.id == bindparam("showing"))
_CHANGE_CASE = showings.update().where(
    showings.c.case_id == bindparam("case"), showings.c.user_id == bindparam("user")
)
_SHEET = select(sheets.c.id).where(sheets.c.digest == bindparam("wanted"))
_CONTENT = select(sheets.c.content).where(sheets.c.id == bindparam("sheet"))
_ADD_SHEET = sheets.insert().returning(sheets.c.id)

_own = showings.alias("own")
_SPARE = (
    _PLACED.where(
        showings.c.state == HELD,
        showings.c.on_screen_until < bindparam("now"),
        rounds.c.study_id + 0 == bindparam("study"),
        rounds.c.position.is_not(None),
        rounds.c.taken <= bindparam("raters"),
        ~select(_own.c.id)
        .where(_own.c.round_id == rounds.c.id, _own.c.user_id == bindparam("user"), _own.c.state != RELEASED)
        .exists(),
    )
    .order_by(showings.c.draft.is_not(None), showings.c.id.desc())
    .limit(1)
)


def line(connection: Connection, user_id: int) -> Sequence[Row]:
    return connection.execute(_LINE, {"user": user_id}).all()


def get(connection: Connection, showing_id: int, user_id: int) -> Row | None:
    """With its round's `study_id`, `position` and `slate`, and its `sheet`; None if it is not this user's."""
    return connection.execute(_WHOLE, {"showing": showing_id, "user": user_id}).first()


def of_case(connection: Connection, case_id: int, user_id: int) -> Sequence[Row]:
    return connection.execute(_OF_CASE, {"case": case_id, "user": user_id}).all()


def cases_shown(connection: Connection, case_ids: Sequence[int]) -> set[int]:
    return set(connection.scalars(select(showings.c.case_id).where(showings.c.case_id.in_(case_ids))))


def groups_judged(connection: Connection, pool: str, simulated: bool, before: float) -> set[str]:
    """The patients of a pool that people, or simulated raters, were shown before a time and have answered."""
    return set(
        connection.scalars(
            select(cases.c.group_key)
            .select_from(cases.join(showings).join(users))
            .where(
                cases.c.pool == pool,
                users.c.simulated == simulated,
                showings.c.revision > 0,
                showings.c.created_at < before,
            )
        )
    )


def spare(connection: Connection, study_id: int, user_id: int, raters: int, now: float) -> Row | None:
    """Another rater's showing that they are not looking at, of a round that this user could take."""
    values = {"study": study_id, "user": user_id, "raters": raters, "now": now}
    return connection.execute(_SPARE, values).first()


def add(connection: Connection, **values: Any) -> int:
    return connection.execute(_ADD, values).scalar_one()


def change(connection: Connection, showing_id: int, **values: Any) -> None:
    connection.execute(_CHANGE, {"showing": showing_id, **values})


def change_case(connection: Connection, case_id: int, user_id: int, **values: bool) -> None:
    connection.execute(_CHANGE_CASE, {"case": case_id, "user": user_id, **values})


def find_sheet(connection: Connection, digest: str) -> int | None:
    return connection.scalar(_SHEET, {"wanted": digest})


def sheet(connection: Connection, sheet_id: int) -> dict[str, Any]:
    return connection.execute(_CONTENT, {"sheet": sheet_id}).scalar_one()


def add_sheet(connection: Connection, digest: str, content: dict[str, Any]) -> int:
    return connection.execute(_ADD_SHEET, {"digest": digest, "content": content}).scalar_one()
