"""The life of a server: opening the workspace, serving it, and keeping its jobs going until stopped."""

import logging
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from db import audit, cases, runs
from db.accounts import members
from dxreview import accounts
from dxreview.datasets.traces import remove_strays
from dxreview.errors import cause_of
from dxreview.jobs import orders
from dxreview.jobs.plan import needs
from dxreview.jobs.supervisor import TICK_SECONDS, Supervisor
from dxreview.jobs.terminal import Terminal
from dxreview.review.studies import ensure_default_study
from dxreview.space.hosting import space_id
from dxreview.space.starting import admit_owner
from dxreview.versions.trials import close_decided_trials
from dxreview.workspace import SCRATCH, Workspace
lazy from dxreview.web.server import launch

log = logging.getLogger(__name__)


def open_for_start(root: Path, source: Path | None, profile: str | None, empty: bool = False) -> Workspace:
    """Open the workspace, with the import of `source` queued. An unused one with no source gets the demo."""
    workspace = Workspace(root)
    if source is not None or empty:
        workspace.refuse_if_demo()
    workspace.choose_profile(profile)
    if source is None and not empty and _is_unused(workspace):
        with workspace.db.write() as connection:
            # Visitors come to see the scores and flags, so no case is blind.
            ensure_default_study(connection, blind_share=0)
        workspace.save_settings(workspace.settings.model_copy(update={"public": True, "demo": True}))
    if source is not None or workspace.settings.demo:
        orders.order_import(workspace, source)
    return workspace


def run_service(
    workspace: Workspace, host: str, port: int | None, everything: bool, url: str | None = None
) -> None:
    """`url` is where people reach the server, if that is through a proxy."""
    supervisor, terminal = Supervisor(workspace, everything), Terminal(workspace)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    audit.actor.set("server")
    _drop_leftovers(workspace)
    app = launch(supervisor, host, port)
    try:
        with suppress(KeyboardInterrupt):
            lines = [f"dxreview is serving {workspace.root} at {app.local_url}"]
            print("\n".join(lines + _for_the_admin(workspace, url or app.local_url or "")), flush=True)
            _supervise(supervisor, terminal)
    finally:
        terminal.close()
        supervisor.pause()
        app.close(verbose=False)


def _for_the_admin(workspace: Workspace, address: str) -> list[str]:
    if space := space_id():
        return [admit_owner(workspace, space)]
    page = accounts.invite_first_admin(workspace)
    return [f"Create the admin account with this one-time link: {address.rstrip('/')}/{page}"] if page else []


def _supervise(supervisor: Supervisor, terminal: Terminal) -> None:
    was_busy = True
    while True:
        try:
            busy = supervisor.tick()
            ended = terminal.update()
            if any(run.kind == "import" for run in ended):
                remove_strays(supervisor.workspace)
            close_decided_trials(supervisor.workspace)
        except Exception as error:
            # A full disk or a locked database must not take the raters' page down with it.
            if isinstance(error, OSError):
                log.error("The jobs are waiting. %s", cause_of(error))
            else:
                log.exception("The jobs could not be advanced; trying again")
            time.sleep(10 * TICK_SECONDS)
            continue
        if any(run.kind == "import" and run.status == "failed" for run in ended):
            raise SystemExit(1)
        if was_busy and not busy:
            with supervisor.workspace.db.read() as connection:
                print(supervisor.obstacle or needs(connection) or "No run is under way.", file=sys.stderr)
        was_busy = busy
        time.sleep(TICK_SECONDS)


def _drop_leftovers(workspace: Workspace) -> None:
    """Uploads that were never confirmed, and what failed imports and killed downloads or orders left."""
    with workspace.db.read() as connection:
        under_way = {run.name for run in runs.all_runs(connection) if run.status in runs.ACTIVE}
    scratch = [*workspace.root.glob(f"{SCRATCH}*"), *workspace.runs.glob(".*")]
    for folder in [*workspace.imports.glob("*"), *scratch]:
        if folder.name not in under_way:
            shutil.rmtree(folder, ignore_errors=True)


def _is_unused(workspace: Workspace) -> bool:
    """Only such a one may become the demo, which is open to guests."""
    with workspace.db.read() as connection:
        imports = [run for run in runs.all_runs(connection) if run.status not in runs.STOPPED]
        return not (imports or members(connection) or cases.search(connection, "", limit=1))
