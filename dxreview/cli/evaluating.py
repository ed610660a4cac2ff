"""`dxreview evaluate`: score a submission file."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import click

from dxreview.cli.options import existing_file, json_option, output_file, profile_option, workspace_option
from dxreview.errors import InputError
lazy from dxreview.metrics import summary
lazy from dxreview.metrics.evaluation import CaptionTask, References, Scored, score_concepts
lazy from dxreview.metrics.submissions import find_pictures, holds_concepts
lazy from dxreview.metrics.suite import MetricSuite
lazy from dxreview.models.scorer import load_scorer
lazy from dxreview.profiles import Profile, load_profile
lazy from dxreview.runs import RunFolder
lazy from dxreview.tables import write_spreadsheet

CAPTION_METRICS = ("similarity", "bertscore", "rouge1", "bleurt", "umls_f1", "alignscore")
CONCEPT_METRICS = ("concept_f1", "concept_f1_secondary")


def _metric_names(_context: click.Context, _option: click.Parameter, text: str | None) -> set[str]:
    names = {name.strip().lower() for name in (text or "").split(",")} - {""}
    if text is None or (names and (names <= set(CAPTION_METRICS) or names <= set(CONCEPT_METRICS))):
        return names
    raise click.BadParameter(
        f"cannot compute {text!r}. For captions, choose from {', '.join(CAPTION_METRICS)}; "
        f"for concepts, from {', '.join(CONCEPT_METRICS)}."
    )


def _score_files(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, Path]:
    files = {}
    for name, _, file in (text.partition("=") for text in given):
        if name not in CAPTION_METRICS or not file or name in files:
            raise click.BadParameter(f"write METRIC=FILE, once each for any of {', '.join(CAPTION_METRICS)}.")
        files[name] = Path(str(existing_file.convert(file, option, context)))
    return files


@click.command()
@click.argument("file", type=existing_file)
@click.option("--references", type=existing_file, required=True, help="The true captions or concepts.")
@click.option(
    "--metrics",
    metavar="A,B",
    callback=_metric_names,
    help=f"Only these: {', '.join(CAPTION_METRICS + CONCEPT_METRICS)}.",
)
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The images, named by ID. Adds similarity.",
)
@click.option("--recall", is_flag=True, help="Take BERTScore as recall instead of F1.")
@click.option("--manual-concepts", type=existing_file, help="Curated concepts. Adds the secondary F1.")
@click.option(
    "--scores",
    metavar="METRIC=FILE",
    multiple=True,
    callback=_score_files,
    help="Take a metric from the official evaluator's ID,score file.",
)
@click.option("--compare", type=existing_file, help="A second submission, for a paired test.")
@click.option(
    "--compare-scores",
    metavar="METRIC=FILE",
    multiple=True,
    callback=_score_files,
    help="As --scores, for the second submission.",
)
@click.option("-o", "--output", type=output_file, help="Also write each image's scores to this CSV file.")
@profile_option
@workspace_option
@json_option
def evaluate(
    file: Path,
    references: Path,
    metrics: set[str],
    images: Path | None,
    recall: bool,
    manual_concepts: Path | None,
    scores: dict[str, Path],
    compare: Path | None,
    compare_scores: dict[str, Path],
    output: Path | None,
    profile: str | None,
    root: Path,
    as_json: bool,
) -> None:
    """Score FILE (ID,Caption or ID,CUIs) against the references, with 95% intervals.

    It needs no workspace; one is read only for its trained image-text scorer, with --images.
    """
    files = [file, compare] if compare else [file]
    inputs = [*files, references, manual_concepts, *scores.values(), *compare_scores.values()]
    if output and output.exists() and any(path and output.samefile(path) for path in inputs):
        raise InputError(f"{output}: this is one of the inputs. Name another file for --output.")
    if compare_scores.keys() != (scores.keys() if compare else set()):
        raise click.UsageError(
            "To compare two files, name the same metrics in --scores and --compare-scores."
        )

    notes = []
    if metrics <= set(CONCEPT_METRICS) if metrics else holds_concepts(file, references):
        if images or recall or scores:
            raise click.UsageError(
                "--images, --recall and --scores are for captions, and these are concepts."
            )
        if "concept_f1_secondary" in metrics and not manual_concepts:
            raise click.UsageError("concept_f1_secondary needs --manual-concepts FILE.")
        truth = References(references, "CUIs")
        scored = [score_concepts(truth.answers_in(path), truth, manual_concepts) for path in files]
    else:
        if manual_concepts:
            raise click.UsageError("--manual-concepts is for concepts, and these are captions.")
        asked = {*(metrics or CAPTION_METRICS), *scores, *(["similarity"] if images else [])}
        computed = asked - scores.keys() - (set() if images else {"similarity"})
        if "similarity" in metrics - computed - scores.keys():
            raise click.UsageError("similarity needs --images DIR, or --scores similarity=FILE.")
        # Every file is read before any model loads, so that a mistake in one is told at once.
        truth = References(references, "Caption")
        answers = [truth.answers_in(path) for path in files]
        given = [truth.given_scores(scores), truth.given_scores(compare_scores)]
        pictures = find_pictures(images, truth.ids) if images and "similarity" in computed else None
        suite = _suite(profile, root, truth.cells, bool(pictures)) if computed - {"rouge1"} else None
        task = CaptionTask(
            truth, [name for name in CAPTION_METRICS if name in asked], suite, pictures, recall
        )
        scored = list(map(task.score, answers, given, strict=False))
        if pictures:
            notes.append("Captions that this scorer reranked are self-scored on similarity.")

    result = summary.summarise(scored[0])
    result["details"]["notes"] = notes
    if compare:
        result["details"]["comparison"] = summary.compare(scored[0], scored[1], compare)
    click.echo(json.dumps(result) if as_json else summary.as_text(result))
    if output:
        _write_rows(output, truth.ids, scored[0])


def _suite(name: str | None, root: Path, references: Sequence[str], with_scorer: bool) -> MetricSuite:
    profile, scorer = load_profile(name or "compact"), None
    if with_scorer:
        run = None if profile.scorer_is_pretrained else _trained_scorer(root)
        if run:
            scorer = load_scorer(Profile.model_validate(run.spec().profile), run.model, None)
        else:
            scorer = load_scorer(profile, None, None)
    return MetricSuite(profile.metrics, references, scorer, official_idf=True)


def _trained_scorer(root: Path) -> RunFolder:
    """The newest finished scorer run, found without opening or creating the workspace's database."""
    numbered = [spec.parent for spec in root.glob("runs/*/run.json") if spec.parent.name.isdecimal()]
    for run in map(RunFolder, sorted(numbered, key=lambda folder: -int(folder.name))):
        if (outcome := run.outcome()) and not outcome.error and run.spec().kind == "scorer":
            return run
    raise InputError(
        f"{root}: similarity needs an image-text scorer; this profile's is not pretrained, and none was "
        "trained here. Pass --workspace DIR after `dxreview train scorer`, or --profile paper, or leave "
        "out --images."
    )


def _write_rows(path: Path, ids: Sequence[str], scored: Scored) -> None:
    columns = (["" if math.isnan(v) else v for v in c.values.tolist()] for c in scored.columns.values())
    write_spreadsheet(path, ["ID", *scored.columns], zip(ids, *columns, strict=True))
