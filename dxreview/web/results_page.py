"""The admin's page for what the answers say."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from dxreview.jobs.feedback import report_on_answers
from dxreview.results.browsing import browse
from dxreview.results.choosing import studies_with_results
from dxreview.results.paper_table import SUFFIXES, export_paper_table
from dxreview.results.report import counted_answers, study_report
from dxreview.results.reward_sections import about_reward
from dxreview.results.study_sections import about_methods, about_raters
from dxreview.review.studies import Study, read_studies
from dxreview.scoreboard import scoreboard_sections, standings
from dxreview.sections import Section
from dxreview.web.downloads import download
from dxreview.web.handlers import on_load, shows_errors
from dxreview.web.section_view import as_html, section_view
from dxreview.workspace import Workspace

NO_STUDY = as_html(
    [Section("No study has results", "An evaluation study shows its results once it is closed.")]
)


def build(workspace: Workspace) -> None:
    page, public = ResultsPage(workspace), workspace.settings.public
    quietly: dict[str, Any] = {"show_progress": "minimal", "trigger_mode": "always_last"}
    gr.Markdown("# Results")
    with gr.Row(equal_height=True):
        study = gr.Dropdown(label="Study", interactive=True, scale=3)
        guests = gr.Checkbox(label="Count guests' answers", visible=public)
    chosen, tabs = [study, guests], {}
    for title in ("Methods", "Raters", "Reward", "Automatic scores"):
        with gr.Tab(title) as tab:
            tabs[title] = tab, section_view()
    with gr.Tab("Cases") as cases_tab:
        with gr.Row():
            query = gr.Textbox(label="Search captions, corrections, methods and marked errors", scale=5)
            number = gr.Number(1, label="Page", precision=0, minimum=1)
        found = section_view()

    # Each tab is filled when it is opened, so that the first does not wait for the reward to be fitted.
    on_load(page.studies, [study])
    changed = [study.change, guests.change]
    opened = gr.Textbox(visible="hidden")
    for title, (tab, _) in (tabs | {"Cases": (cases_tab, found)}).items():
        tab.select(None, None, opened, js=f"() => {title!r}")
    gr.on(changed, page.study, chosen, [tabs["Methods"][1], tabs["Raters"][1]], **quietly)
    tabs["Reward"][0].select(page.reward, chosen, tabs["Reward"][1], **quietly)
    gr.on(changed, _only_in("Reward", page.reward), [opened, *chosen], tabs["Reward"][1], **quietly)
    tabs["Automatic scores"][0].select(page.scores, None, tabs["Automatic scores"][1], **quietly)
    search = [*chosen, query, number]
    gr.on([cases_tab.select, query.change, number.change], page.cases, search, found, **quietly)
    gr.on(changed, _only_in("Cases", page.cases), [opened, *search], found, **quietly)


def _only_in(title: str, fill: Callable[..., str]) -> Callable[..., str]:
    """A tab that is not open is emptied, so that it never shows another study's figures."""
    return lambda opened, *values: fill(*values) if opened == title else ""


def routes(workspace: Workspace) -> list[Route]:
    def table(request: Request) -> Response:
        suffix = f".{request.path_params['suffix']}"
        study = ResultsPage(workspace).find(request.path_params["study"])
        if study is None or suffix not in SUFFIXES:
            return PlainTextResponse("There is no such study or format.", 404)
        write = partial(export_paper_table, workspace, study, "guests" in request.query_params)
        return download(workspace, f"dxreview-study-{study.id}-results{suffix}", write)

    return [Route("/admin/results/{study:int}.{suffix}", table)]


class ResultsPage:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def find(self, study_id: int | None) -> Study | None:
        with self.workspace.db.read() as connection:
            return read_studies(connection).get(study_id or 0)

    def studies(self) -> gr.Dropdown:
        with self.workspace.db.read() as connection:
            choices = [(study.name, study.id) for study in studies_with_results(connection)] or [
                ("None yet", 0)
            ]
        return gr.Dropdown(choices=choices, value=choices[0][1])

    @shows_errors
    def study(self, study_id: int | None, guests: bool) -> tuple[str, str]:
        if (study := self.find(study_id)) is None:
            return NO_STUDY, NO_STUDY
        report = study_report(self.workspace, study, guests)
        query = "?guests" * guests
        links = "".join(
            f'<a class="dx-download" href="admin/results/{study.id}{suffix}{query}" download>{text}</a>'
            for suffix, text in zip(SUFFIXES, ("This table as CSV", "This table as LaTeX"), strict=True)
        )
        return as_html(about_methods(report)) + links * bool(report.ranking.chances), as_html(
            about_raters(report)
        )

    @shows_errors
    def reward(self, study_id: int | None, guests: bool) -> str:
        study = self.find(study_id)
        report = report_on_answers(
            self.workspace, guests, bool(study and study.settings.simulated), study_id or 0
        )
        with self.workspace.db.read() as connection:
            return as_html(about_reward(connection, report))

    @shows_errors
    def scores(self) -> str:
        return as_html(scoreboard_sections(standings(self.workspace)))

    @shows_errors
    def cases(self, study_id: int | None, guests: bool, query: str | None, page: int | None) -> str:
        if (study := self.find(study_id)) is None:
            return NO_STUDY
        with self.workspace.db.read() as connection:
            answers = counted_answers(connection, study, guests, with_scores=False)
        return as_html([browse(answers, query or "", page or 1)])
