"""`dxreview check`: clinical flags for a table of caption pairs, with no workspace."""

import json
from dataclasses import replace
from pathlib import Path

import click

from dxreview.cli.options import existing_file, json_option, profile_option
lazy from dxreview import flags
lazy from dxreview.flags import Flag, Lexicon, Report
lazy from dxreview.metrics.pairs import Pair
lazy from dxreview.metrics.standalone import shortfalls
lazy from dxreview.profiles import load_profile
lazy from dxreview.tables import Row, read_table


@click.command()
@click.argument("pairs", type=existing_file)
@json_option
@click.option(
    "--lexicon", "additions", type=existing_file, help="A TOML file of terms to add to the lexicon."
)
@click.option("--models", is_flag=True, help="Also flag low factuality scores. This downloads models.")
@profile_option
def check(pairs: Path, as_json: bool, additions: Path | None, models: bool, profile: str | None) -> None:
    """Flag wrong sides, findings, modalities and sizes in captions.

    PAIRS is a table with the columns ID, Reference and Candidate. A blank reference means there is none.
    """
    if profile and not models:
        raise click.UsageError("--profile chooses the models that --models runs. Give both or neither.")
    lexicon = flags.load_lexicon(additions)
    rows = read_table(pairs, ["ID", "Reference", "Candidate"])
    reports = [flags.check(row["Reference"], row["Candidate"], lexicon=lexicon) for row in rows]
    if models:
        reports = _with_model_flags(rows, reports, profile, lexicon)
    for row, report in zip(rows, reports, strict=True):
        click.echo(_as_json(row, report) if as_json else _as_text(row, report))
    if not as_json:
        contradicted = sum(report.contradictions > 0 for report in reports)
        click.echo(f"Captions with a contradiction: {contradicted} of {len(rows)}.", err=True)


def _with_model_flags(
    rows: list[Row], reports: list[Report], profile: str | None, lexicon: Lexicon
) -> list[Report]:
    pairs = [Pair(row["Candidate"], row["Reference"].strip() or None) for row in rows]
    assessments = shortfalls(load_profile(profile or "compact").metrics, pairs, lexicon)
    merged = []
    for pair, report, assessment in zip(pairs, reports, assessments, strict=True):
        low = [
            Flag(name, 0, len(pair.candidate), score.shortfall)
            for name, score in assessment.scores.items()
            if score.shortfall
        ]
        merged.append(
            replace(report, flags=(*report.flags, *low), unchecked=report.unchecked | assessment.unchecked)
        )
    return merged


def _as_json(row: Row, report: Report) -> str:
    flags = [
        {"kind": one.kind, "start": one.start, "end": one.end, "reason": one.reason} for one in report.flags
    ]
    return json.dumps({"id": row["ID"].strip(), "flags": flags, "not_checked": report.unchecked})


def _as_text(row: Row, report: Report) -> str:
    lines = [f"{row['ID'].strip()}: {' '.join(row['Candidate'].split())}"]
    for flag in report.flags:
        words = " ".join(row["Candidate"][flag.start : flag.end].split())
        lines.append(f"  {flag.kind}{f' [{words}]' if words else ''}: {flag.reason}")
    if not report.flags:
        lines.append("  no flags")
    lines += [f"  not checked: {reason}" for reason in dict.fromkeys(report.unchecked.values())]
    return "\n".join(lines)
