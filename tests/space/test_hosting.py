import sqlite3
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest
from huggingface_hub import RepoCard

from db import accounts as account_queries
from db import audit
from dxreview import accounts
from dxreview.files import ASSETS
from dxreview.space import hosting, starting
from dxreview.workspace import DATABASE, Workspace


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    monkeypatch.setenv("SYSTEM", "spaces")
    monkeypatch.setenv("SPACE_ID", "owner/name")
    workspace = Workspace(tmp_path / "workspace")
    yield workspace
    workspace.db.close()


def test_the_repository_says_how_to_run_it_as_a_space():
    card = RepoCard.load(ASSETS.parent / "README.md").data
    assert (card["sdk"], card["app_file"], card["python_version"]) == ("gradio", "app.py", "3.15")
    assert card["sdk_version"].split(".")[:2] == version("gradio").split(".")[:2]


def test_a_space_id_alone_is_not_trusted(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "owner/name")
    assert hosting.space_id() is None


def test_one_connection_serves_every_thread_without_a_write_ahead_log(hosted, tmp_path):
    def record(number):
        with hosted.db.read(), hosted.db.write() as connection:
            audit.record(connection, "test", hosted.keyed_hash(str(number)))
            if number % 2:
                raise ValueError

    with ThreadPoolExecutor(8) as threads:
        assert sum(job.exception() is None for job in [threads.submit(record, n) for n in range(40)]) == 20
    assert not list(hosted.root.glob("*-wal"))
    with pytest.raises(sqlite3.OperationalError, match="locked"):
        sqlite3.connect(hosted.root / DATABASE, timeout=0).execute("SELECT * FROM audit_log")
    hosted.db.copy_to(tmp_path / "copy.sqlite")
    assert sqlite3.connect(tmp_path / "copy.sqlite").execute("SELECT count(*) FROM audit_log").fetchone() == (
        20,
    )


def test_a_mounted_bucket_gets_the_prepared_workspace_once(hosted, tmp_path, monkeypatch):
    bucket = tmp_path / "data"
    monkeypatch.setattr(starting, "BUCKET", bucket)
    monkeypatch.setattr(starting, "PREPARED", hosted.root)
    monkeypatch.setattr("os.path.ismount", lambda path: path == bucket)
    assert hosting.storage_is_temporary(hosted.root)
    root = starting.lay_out_workspace(tmp_path / "demo", chosen=False)
    assert root == bucket / "demo" and not hosting.storage_is_temporary(root)
    (root / DATABASE).write_text("answered since")
    starting.lay_out_workspace(tmp_path / "demo", chosen=False)
    assert (root / DATABASE).read_text() == "answered since"


def test_a_new_secret_replaces_the_password_and_ends_the_sessions(hosted, monkeypatch):
    def start_with(secret):
        monkeypatch.setenv(starting.SECRET, secret)
        return starting.admit_owner(hosted, "owner/name")

    assert "at least 8" in start_with("short")
    with hosted.db.read() as connection:
        assert not account_queries.members(connection)
    start_with("the first secret")
    session = accounts.sign_in(hosted, "owner", "the first secret")
    start_with("the first secret")
    assert accounts.session_user(hosted, session).role == "admin"
    assert "second" not in start_with("the second secret")
    assert accounts.session_user(hosted, session) is None
    assert accounts.sign_in(hosted, "owner", "the first secret") is None
