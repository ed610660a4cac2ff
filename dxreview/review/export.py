"""Answers as files: raters under pseudonyms, and cases under the workspace's own numbers."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from db import audit, showings
from db.searchable import write_searchable
from dxreview.assessment import IMAGE_TEXT, METRICS
from dxreview.files import replacing
from dxreview.review.judgements import JudgedCaption, Judgement, read_judgements
from dxreview.review.payloads import REFERENCE_NAME
from dxreview.review.preference_pairs import write_pairs
from dxreview.review.sheets import assisted_captions
from dxreview.review.studies import Study, read_studies
from dxreview.tables import write_spreadsheet
from dxreview.workspace import Workspace

SCORES = (IMAGE_TEXT, *METRICS)
# fmt: off
ANSWER_COLUMNS = {
    "answer_id": str, "revision": int, "study": str, "study_kind": str, "case_id": int, "frame": int,
    "patient": str, "synthetic": bool, "rater": str, "role": str, "simulated": bool,
    "mode": str, "reference_opened": bool, "seconds": float, "answered_at": str, "kind": str,
    "reason": str, "correction": str, "reference": str, "check_kind": str, "check_passed": bool,
}
CAPTION_COLUMNS = {
    "position": int, "caption": str, "methods": str, "rank": int, "best": bool,
    **{column: kind for name in SCORES for column, kind in ((name, float), (f"{name}_model", str))},
}
# fmt: on

type Hints = dict[str, Any] | None


def pseudonym(workspace: Workspace, user_id: int) -> str:
    return f"rater-{workspace.keyed_hash(f'rater:{user_id}')[:10]}"


def write_export(workspace: Workspace, path: Path, file_format: str, study: Study | None = None) -> str:
    """Write every standing answer, and return what was written, as in "12 answers"."""
    count = 0
    with workspace.db.read() as connection:
        studies = read_studies(connection)

        def records() -> Iterator[dict[str, Any]]:
            nonlocal count
            for judgement in read_judgements(connection, study.id if study else None):
                count += 1
                hints = _hints(connection, judgement)
                yield _record(workspace, judgement, hints, studies[judgement.study_id].sealed)

        if file_format == "trl":
            simulated = study is not None and study.settings.simulated
            count, noun = write_pairs(connection, workspace, path, records(), simulated), "preference pair"
        else:
            {"csv": _write_csv, "jsonl": _write_lines, "sqlite": _write_sqlite}[file_format](path, records())
            noun = "answer"
    written = f"{count:,} {noun}{'' if count == 1 else 's'}"
    with workspace.db.write() as connection:
        audit.record(
            connection, "export", f"{written} of {study.name if study else 'all studies'} as {file_format}"
        )
    return written


def _hints(connection: Connection, judgement: Judgement) -> list[Hints]:
    """Each caption's scores and flags, as they were shown."""
    if judgement.mode == "blind":
        return [None] * len(judgement.captions)
    shown = assisted_captions(showings.sheet(connection, judgement.sheet_id))
    return [
        {name: shown[caption.entry][name] for name in ("scores", "flags")} for caption in judgement.captions
    ]


def _record(workspace: Workspace, judgement: Judgement, hints: list[Hints], sealed: bool) -> dict[str, Any]:
    check = judgement.check
    values = {field.name: getattr(judgement, field.name) for field in fields(judgement)} | {
        "frame": judgement.frame + 1,
        "rater": pseudonym(workspace, judgement.rater_id),
        # A group's key can be a published article's id, which would lead to the source.
        "patient": workspace.keyed_hash(f"group:{judgement.group}")[:12],
        "answered_at": datetime.fromtimestamp(judgement.answered_at, UTC).isoformat(timespec="seconds"),
        "reference": None if sealed else judgement.reference,
        "check_kind": check and check.kind,
        "check_passed": check and check.passed,
    }
    captions = [_caption(*pair, sealed) for pair in zip(judgement.captions, hints, strict=True)]
    return {**{column: values[column] for column in ANSWER_COLUMNS}, "captions": captions}


def _caption(caption: JudgedCaption, hints: Hints, sealed: bool) -> dict[str, Any]:
    scores = {} if sealed or not caption.assessment else caption.assessment.scores
    return {
        "position": caption.position + 1,
        "caption": caption.text,
        "methods": [] if sealed else caption.methods + [REFERENCE_NAME] * caption.is_reference,
        "rank": caption.rank,
        "best": caption.rank == 1,
        "marks": [mark.model_dump(exclude={"caption"}) for mark in caption.marks],
        "scores": {name: {"value": score.value, "model": score.model} for name, score in scores.items()},
        "shown": hints,
    }


def _flat(caption: dict[str, Any]) -> dict[str, Any]:
    cells = caption | {"methods": "; ".join(caption["methods"])}
    for name, score in caption["scores"].items():
        cells |= {name: score["value"], f"{name}_model": score["model"]}
    return {column: cells.get(column) for column in (*CAPTION_COLUMNS, "marks")}


def _write_csv(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """One row for each caption of an answer."""
    rows = (
        [
            *(record[column] for column in ANSWER_COLUMNS),
            *cells,
            json.dumps(marks, ensure_ascii=False) if marks else "",
        ]
        for record in records
        for *cells, marks in (_flat(caption).values() for caption in record["captions"])
    )
    write_spreadsheet(path, [*ANSWER_COLUMNS, *CAPTION_COLUMNS, "marks"], rows)


def _write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in records)


def _write_sqlite(path: Path, records: Iterable[dict[str, Any]]) -> None:
    flat = (record | {"captions": [_flat(caption) for caption in record["captions"]]} for record in records)
    with replacing(path) as scratch:
        write_searchable(scratch, ANSWER_COLUMNS, CAPTION_COLUMNS, flat)
