import sqlite3
import zipfile
from contextlib import closing

import pytest
from click.testing import CliRunner

from db import accounts as account_queries
from db import database, runs
from dxreview import accounts
from dxreview.backups import backup_chunks
from dxreview.cli import main
from dxreview.imaging.store import ImageStore
from dxreview.workspace import DATABASE, Workspace
from tests.datasets.making import stored
from tests.review.cases import add_cases
from tests.review.raters import Tab, judgements


def run(root, *words):
    return CliRunner().invoke(main, [*map(str, words), "--workspace", str(root)])


@pytest.fixture
def backup(workspace, tmp_path):
    add_cases(workspace, 2)
    assert run(workspace.root, "backup", "-o", tmp_path / "backup.zip").exit_code == 0
    return tmp_path / "backup.zip"


def test_a_backup_taken_while_raters_answer_restores_whole(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("dxreview.backups.CHUNK_BYTES", 1000)
    add_cases(workspace, 12)
    rater = Tab(workspace, "rater")
    rater.answer(rater.line()[0])
    with workspace.db.write() as connection:
        token = accounts.open_session(connection, rater.rater.id)
        for status in ("done", "running"):
            values = dict.fromkeys(("kind", "name", "title", "profile", "inputs"), "sft")
            folder = workspace.run_folder(runs.add(connection, requested=True, status=status, **values))
            folder.model.mkdir(parents=True)
            (folder.model / "weights").write_text(status)
    workspace.cache.mkdir(exist_ok=True)
    (workspace.cache / "feature").touch()

    chunks = backup_chunks(workspace)
    first = next(chunks)
    rater.answer(later := rater.line()[0])
    (tmp_path / "backup.zip").write_bytes(b"".join([first, *chunks]))
    assert run(tmp_path / "restored", "restore", tmp_path / "backup.zip").exit_code == 0

    restored = Workspace.existing(tmp_path / "restored")
    assert len(judgements(restored)) == 1 and judgements(restored)[0] in judgements(workspace)
    assert stored(restored) == stored(workspace) and stored(restored)[0].image in ImageStore(restored.images)
    assert restored.keyed_hash("patient") == workspace.keyed_hash("patient")
    assert [file.read_text() for file in restored.root.rglob("weights")] == ["done"]
    assert not restored.cache.exists() and accounts.session_user(restored, token) is None
    assert Tab(restored, "another").line()[0]["showing"] > later["showing"] + 1000
    with restored.db.read() as connection:
        assert [run.status for run in runs.all_runs(connection)] == ["done", "cancelled"]
        assert account_queries.user_named(connection, "rater")


def test_restoring_never_overwrites(workspace, backup):
    assert "is not empty" in run(workspace.root, "restore", backup).stderr
    assert "inside the workspace" in run(workspace.root, "backup", "-o", workspace.root / "b.zip").stderr
    assert backup.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("spoil", [lambda data: data[:-30], lambda data: data[:200] + b"damage" + data[206:]])
def test_a_damaged_backup_restores_nothing(backup, tmp_path, spoil):
    backup.write_bytes(spoil(backup.read_bytes()))
    assert "damaged or incomplete" in run(tmp_path / "restored", "restore", backup).stderr
    assert not any((tmp_path / "restored").iterdir())


def test_a_backup_writes_nothing_outside_its_folder(backup, tmp_path):
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr("../../escaped", "text")
    run(tmp_path / "restored", "restore", backup)
    assert not (tmp_path / "escaped").exists()


def test_the_database_is_saved_before_it_is_migrated(workspace, monkeypatch):
    def failing(connection):
        connection.exec_driver_sql("DELETE FROM secrets")
        raise RuntimeError("a faulty migration")

    key, found = workspace.keyed_hash("patient"), database.FORMAT
    with monkeypatch.context() as later, pytest.raises(RuntimeError):
        later.setattr(database, "FORMAT", found + 1)
        later.setattr(database, "upgrade", failing)
        Workspace(workspace.root)
    (saved,) = (workspace.root / database.BACKUPS).iterdir()
    with closing(sqlite3.connect(saved)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (found,)
        assert connection.execute("SELECT count(*) FROM secrets").fetchone() == (1,)
    assert Workspace(workspace.root).keyed_hash("patient") == key


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / DATABASE).write_text("not a database" * 100)
    assert "dxreview.sqlite: The database is damaged" in run(tmp_path, "user", "list").stderr
