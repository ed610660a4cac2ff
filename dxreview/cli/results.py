"""`dxreview results`."""

import json
from pathlib import Path

import click

from dxreview.cli.options import json_option, output_file, workspace_option
from dxreview.errors import InputError
lazy from dxreview.jobs.feedback import report_on_answers
lazy from dxreview.results.choosing import studies_with_results
lazy from dxreview.results.paper_table import export_paper_table
lazy from dxreview.results.report import study_report
lazy from dxreview.results.reward_sections import about_reward
lazy from dxreview.results.study_sections import about_methods, about_raters
lazy from dxreview.review.studies import study_named
lazy from dxreview.scoreboard import scoreboard_sections, standings
lazy from dxreview.sections import as_text
lazy from dxreview.workspace import Workspace


@click.command()
@click.option("--study", "name", metavar="NAME", help="Default: the newest that has answers to show.")
@click.option("--include-guests", is_flag=True, help="Count guests' answers too.")
@click.option("-o", "table", type=output_file, help="Write the table for a paper to this .csv or .tex file.")
@json_option
@workspace_option
def results(name: str | None, include_guests: bool, table: Path | None, as_json: bool, root: Path) -> None:
    """Rank the methods by the raters' answers, and show the learned reward and the automatic scores."""
    workspace = Workspace.existing(root)
    with workspace.db.read() as connection:
        study = study_named(connection, name) if name else next(iter(studies_with_results(connection)), None)
    if table and study is None:
        raise InputError(
            f"{root} has no study with results to put in a table. Close one, or name it with --study."
        )
    if table and study:
        export_paper_table(workspace, study, include_guests, table)
    report = study_report(workspace, study, include_guests) if study else None
    reward = report_on_answers(
        workspace, include_guests, bool(report and report.simulated), study.id if study else 0
    )
    methods = standings(workspace)
    if as_json:
        whole = {
            "study": report and report.model_dump(mode="json"),
            "reward": reward.model_dump(mode="json"),
            "methods": [method.model_dump(mode="json") for method in methods],
        }
        click.echo(json.dumps(whole))
        return
    with workspace.db.read() as connection:
        sections = [*about_methods(report), *about_raters(report)] if report else []
        click.echo(as_text([*sections, *about_reward(connection, reward), *scoreboard_sections(methods)]))
