"""A sheet: a round's captions with the scores and flags that its study allows, frozen when first shown."""

import hashlib
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, Row

from db import rounds, showings
from dxreview import flags
from dxreview.assessment import IMAGE_TEXT, METRICS, Assessment
from dxreview.concepts.shown import case_concepts
from dxreview.errors import InputError
from dxreview.examples import Header
from dxreview.metrics.names import threshold_check
from dxreview.review.slates import Entry
from dxreview.review.studies import ReferenceUse, Study
from dxreview.workspace import Workspace

# Any other score measures the distance to the reference, and so tells something about it.
SCORES_OF_THE_IMAGE = (IMAGE_TEXT, "similarity")
NOT_SCORED = "This caption has not been scored yet."
REFERENCE_WITHHELD = "This study keeps the reference caption back."


def sheet_for(connection: Connection, workspace: Workspace, study: Study, round_: Row) -> int:
    """The id of the sheet for a round as things stand. Raters who are shown the same thing share one."""
    candidates = rounds.assessed_candidates(connection, [round_.case_id])
    assessments = [assessed(entry, candidates) for entry in round_.slate]
    lexicon = workspace.lexicon.read_bytes() if workspace.lexicon.exists() else b""
    use = study.settings.reference
    concepts = case_concepts(connection, workspace, round_.case_id, with_reference=use == "request")
    inputs = (
        round_.id,
        round_.image,
        round_.key_frame,
        round_.reference,
        use,
        [assessment and assessment.model_dump_json() for assessment in assessments],
        lexicon,
        concepts,
    )
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
    return showings.find_sheet(connection, digest) or showings.add_sheet(
        connection, digest, {**_draw_up(workspace, use, round_, assessments), "concepts": concepts}
    )


def lexicon_of(workspace: Workspace) -> flags.Lexicon | None:
    """None if its file has an error. The Study page gives the admin the cause, and raters go on."""
    try:
        return flags.load_lexicon(workspace.lexicon)
    except InputError:
        return None


def unjudged(text: str, reason: str) -> dict[str, Any]:
    """A caption that no model or rule has read."""
    scores = {name: {"unchecked": reason} for name in (IMAGE_TEXT, *METRICS)}
    return {"text": text, "scores": scores, "flags": [], "checked": False, "unchecked": [reason]}


def assessed(entry: Entry, candidates: dict[int, Row]) -> Assessment | None:
    """Of the candidates that share a caption, that of the newest one with scores."""
    rows = (candidates[candidate] for candidate in reversed(entry["candidates"]))
    return next((Assessment.model_validate_json(row.assessment) for row in rows if row.assessment), None)


def assisted_captions(sheet: dict[str, Any]) -> list[dict[str, Any]]:
    """What an assisted case shows before its answer."""
    if sheet["reference_use"] != "candidate":
        return sheet["captions"]
    # No model scores the reference, so it would be the one caption without a number.
    withheld = unjudged("", REFERENCE_WITHHELD)["scores"]
    return [{**caption, "scores": withheld} for caption in sheet["captions"]]


def _draw_up(
    workspace: Workspace, use: ReferenceUse, round_: Row, assessments: list[Assessment | None]
) -> dict[str, Any]:
    reference = round_.reference if use == "request" else None
    texts = [entry["text"] for entry in round_.slate]
    header, lexicon = Header(**round_.header), lexicon_of(workspace)
    return {
        "image": round_.image,
        "frame": round_.key_frame,
        "header": header.model_dump(exclude_none=True),
        "truth": round_.truth,
        "reference_use": use,
        "reference": reference,
        "captions": [
            {
                "text": text,
                "scores": _scores(assessment or Assessment(), use),
                **_flags(lexicon, reference, text, header, texts, use),
            }
            for text, assessment in zip(texts, assessments, strict=True)
        ],
    }


def _scores(assessment: Assessment, use: ReferenceUse) -> dict[str, dict[str, Any]]:
    scores: dict[str, dict[str, Any]] = {}
    for name in (IMAGE_TEXT, *METRICS):
        if use != "request" and name not in SCORES_OF_THE_IMAGE:
            scores[name] = {"unchecked": REFERENCE_WITHHELD}
        elif name in assessment.scores:
            scores[name] = assessment.scores[name].model_dump(exclude_defaults=True)
            if reason := assessment.unchecked.get(threshold_check(name)):
                scores[name]["unchecked"] = reason
        else:
            scores[name] = {"unchecked": assessment.unchecked.get(name, NOT_SCORED)}
    return scores


def _flags(
    lexicon: flags.Lexicon | None,
    reference: str | None,
    text: str,
    header: Header,
    texts: list[str],
    use: ReferenceUse,
) -> dict[str, Any]:
    if lexicon is None:
        return {"flags": [], "checked": False, "unchecked": ["The workspace's lexicon file has an error."]}
    others = [other for other in texts if other != text]
    report = flags.check(reference, text, header=header, others=others, lexicon=lexicon)
    unchecked = report.unchecked if use == "request" else report.unchecked | {"reference": REFERENCE_WITHHELD}
    return {
        "flags": [
            {**asdict(flag), "title": flags.KINDS[flag.kind], "conflict": flag.kind in flags.CONTRADICTIONS}
            for flag in report.flags
        ],
        "checked": "reference" not in unchecked,
        "unchecked": list(dict.fromkeys(unchecked.values())),
    }
