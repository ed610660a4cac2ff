"""Cases: an image or series, its reference caption, and the pool it belongs to."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    CheckConstraint,
    Column,
    ColumnElement,
    Connection,
    Float,
    Integer,
    Row,
    Table,
    Text,
    bindparam,
    cast,
    func,
    insert,
    select,
    update,
)

from db.schema import metadata
lazy from db.migrations import every_table

POOLS = ("train", "validation", "feedback", "test")
# In place of a pool, so that no query by pool can return a case whose pixels may show a name.
HELD = "held"
_IDS_AT_ONCE = 10_000  # SQLite limits a statement's parameters

cases = Table(
    "cases",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("image", Text, nullable=False, index=True),
    Column("frames", Integer, nullable=False, default=1),
    Column("key_frame", Integer, nullable=False, default=0),
    Column("header", JSON, nullable=False, default=dict),
    Column("reference", Text),
    Column("concepts", JSON, nullable=False, default=list),
    # The article, licence, attribution and link of a published figure.
    Column("credit", JSON(none_as_null=True)),
    # What ties it to other cases: keyed hashes of its patient and series, its article, its pixels.
    Column("links", JSON, nullable=False, default=list),
    Column("group_key", Text, nullable=False, index=True),
    Column("pool", Text, nullable=False, index=True),
    Column("hold_reason", Text),
    Column("pool_once_cleared", Text),
    # The hash that its image had before it was masked, by which a later import knows it.
    Column("masked_from", Text),
    # What a synthetic study was drawn with; null for a real image.
    Column("truth", JSON(none_as_null=True)),
    # The two source columns are for admins and submission files, never for raters.
    Column("source_id", Text, nullable=False, index=True),
    Column("source_file", Text, nullable=False),
    Column("created_at", Float, nullable=False, default=time.time),
    CheckConstraint("pool IN ('train', 'validation', 'feedback', 'test', 'held')", name="pool"),
    # Logs and exports name cases by number, so a deleted case's is never given again.
    sqlite_autoincrement=True,
)


def in_pool(connection: Connection, *pools: str) -> Sequence[Row]:
    return connection.execute(select(cases).where(cases.c.pool.in_(pools)).order_by(cases.c.id)).all()


def sample_captioned(connection: Connection, pool: str, count: int) -> Sequence[Row]:
    """The same scattered cases each time."""
    scattered = cases.c.id * 2_654_435_761 % 2**32
    captioned = select(cases).where(cases.c.pool == pool, cases.c.reference.is_not(None))
    return connection.execute(captioned.order_by(scattered).limit(count)).all()


def every(connection: Connection) -> list[dict[str, Any]]:
    """Held cases too, each under the pool that it will have. For imports, which must not split a group."""
    rows = in_pool(connection, *POOLS, HELD)
    return [row._asdict() | {"pool": row.pool_once_cleared or row.pool} for row in rows]


def count_held(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(cases.c.pool == HELD)).scalar_one()


def hold(connection: Connection, case_ids: Sequence[int], reason: str) -> None:
    held = {"pool": HELD, "pool_once_cleared": cases.c.pool, "hold_reason": reason}
    connection.execute(update(cases).where(cases.c.id.in_(case_ids), cases.c.pool != HELD).values(held))


def release(connection: Connection, case_id: int, **values: str) -> None:
    cleared = {"pool": cases.c.pool_once_cleared, "pool_once_cleared": None, "hold_reason": None}
    held = (cases.c.id == case_id) & (cases.c.pool == HELD)
    connection.execute(update(cases).where(held).values(**cleared, **values))


def images(connection: Connection) -> set[str]:
    return set(connection.scalars(select(cases.c.image)))


def with_image(connection: Connection, image: str) -> Sequence[int]:
    return connection.scalars(select(cases.c.id).where(cases.c.image == image)).all()


def masked_originals(connection: Connection) -> Sequence[str]:
    """The images that masked cases once had, and that no case has now."""
    unused = cases.c.masked_from.not_in(select(cases.c.image))
    return connection.scalars(select(cases.c.masked_from).where(unused)).all()


def count_by_pool(connection: Connection, *, captioned: bool = False) -> dict[str, int]:
    counted = func.count(cases.c.reference) if captioned else func.count()
    rows = connection.execute(
        select(cases.c.pool, counted).where(cases.c.pool != HELD).group_by(cases.c.pool)
    )
    return dict.fromkeys(POOLS, 0) | {pool: count for pool, count in rows}  # noqa: C416


_BY_ID = select(cases).where(cases.c.id == bindparam("case"))  # built once, as every answer runs it


def get(connection: Connection, case_id: int) -> Row | None:
    return connection.execute(_BY_ID, {"case": case_id}).first()


def search(connection: Connection, text: str, limit: int, link: str | None = None) -> Sequence[Row]:
    """The case numbered `text` and those with `link`, then those whose source id or file contains `text`."""
    exact = cast(cases.c.id, Text) == text
    if link:
        exact |= cast(cases.c.links, Text).contains(link, autoescape=True)
    named = cases.c.source_id.contains(text, autoescape=True)
    filed = cases.c.source_file.contains(text, autoescape=True)
    query = select(cases).where(exact | named | filed).order_by(~exact, cases.c.frames == 1, cases.c.id)
    return connection.execute(query.limit(limit)).all()


def in_group(connection: Connection, group_key: str) -> Sequence[int]:
    return connection.scalars(select(cases.c.id).where(cases.c.group_key == group_key)).all()


def forget_sources(connection: Connection) -> None:
    number = cast(cases.c.id, Text)
    connection.execute(update(cases).values(source_id=number, source_file=number))


def set_key_frame(connection: Connection, case_id: int, frame: int) -> None:
    connection.execute(update(cases).where(cases.c.id == case_id).values(key_frame=frame))


def add(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(insert(cases), rows)


def rewrite(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Save what a later import can add to stored cases. Their image and pool never change."""
    columns = (
        "reference",
        "concepts",
        "credit",
        "links",
        "group_key",
        "key_frame",
        "source_id",
        "source_file",
    )
    if rows:
        values = [{"case": row["id"]} | {column: row[column] for column in columns} for row in rows]
        connection.execute(update(cases).where(cases.c.id == bindparam("case")), values)


def delete(connection: Connection, case_ids: Sequence[int]) -> None:
    """With every row that refers to them, in whichever table."""
    keys = [key for table in every_table().tables.values() for key in table.foreign_keys]

    def delete_from(table: Table, doomed: ColumnElement[bool]) -> None:
        for key in keys:
            if key.column.table is table:
                delete_from(key.parent.table, key.parent.in_(select(key.column).where(doomed)))
        connection.execute(table.delete().where(doomed))

    for start in range(0, len(case_ids), _IDS_AT_ONCE):
        delete_from(cases, cases.c.id.in_(case_ids[start : start + _IDS_AT_ONCE]))
