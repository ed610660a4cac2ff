"""Opening SQLite, and the two kinds of transaction."""

import errno
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.engine import ExceptionContext

lazy from db.migrations import upgrade

# The newest migration. SQLite's header holds it too, so opening a current database needs no Alembic.
FORMAT = 1
BUSY_TIMEOUT_SECONDS = 30
BACKUPS = "backups"  # beside the database


class NewerFormatError(Exception):
    """The database was written by a later release."""


class Database:
    _POOLING: ClassVar[dict[str, Any]] = {"max_overflow": -1}
    _JOURNAL = "WAL"

    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_TIMEOUT_SECONDS},
            hide_parameters=True,  # an error would quote captions and file names into the log
            **self._POOLING,
        )
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "handle_error", self._explain)
        # Threads that wait here are woken at once; SQLite's busy handler would poll with sleeps.
        self._writer = threading.Lock()
        with self.read() as connection:
            found = _format(connection)
        if found > FORMAT:
            self.close()
            raise NewerFormatError(f"its format is {found}, and this release reads formats up to {FORMAT}")
        self._outside_transaction(f"PRAGMA journal_mode = {self._JOURNAL}")
        if 0 < found < FORMAT:
            self.copy_to(path.parent / BACKUPS / f"format-{found}-{time.strftime('%Y%m%d-%H%M%S')}.sqlite")
        if found < FORMAT:
            self._migrate()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Keep it short, and do not nest it."""
        with self._writer, self._engine.begin() as connection:
            # A reader that later upgrades to a writer fails at once instead of waiting its turn.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def copy_to(self, path: Path) -> None:
        """Save one consistent snapshot, without holding up writers."""
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        try:
            self._outside_transaction("VACUUM INTO ?", str(partial))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def drop_old_pages(self) -> None:
        """Deleted rows are overwritten in the database, but linger in its write-ahead log until this."""
        with self._writer:
            self._outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    def _outside_transaction(self, statement: str, *values: str) -> None:
        with self._engine.connect() as connection:
            connection.exec_driver_sql(statement, values)

    def _explain(self, context: ExceptionContext) -> None:
        """Trouble with the disk becomes the OSError that any other file would give."""
        code = getattr(context.original_exception, "sqlite_errorcode", 0)
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
            raise OSError(errno.ENOSPC, "No space left on device", str(self._path))
        if code & 0xFF == sqlite3.SQLITE_IOERR:
            raise OSError(errno.EIO, "The disk is failing, or its quota is used up", str(self._path))
        if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise OSError(errno.EIO, "The database is damaged. Use `dxreview restore`", str(self._path))

    def _migrate(self) -> None:
        with self._engine.begin() as connection:
            # A table is altered by copying it, and other tables refer to the one that is dropped.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            upgrade(connection)
            connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")
        self._engine.dispose()  # no later transaction may get the connection without foreign keys


def skip_ids(connection: Connection, table: str, count: int) -> None:
    """Leave the next `count` ids of an AUTOINCREMENT table unused."""
    last = connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq", (table,))
    connection.exec_driver_sql(
        "INSERT INTO sqlite_sequence VALUES (?, ?)", (table, (last.scalar() or 0) + count)
    )


def _format(connection: Connection) -> int:
    return connection.exec_driver_sql("PRAGMA user_version").scalar_one()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # transactions begin where `read` and `write` say
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
