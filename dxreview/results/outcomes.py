"""How each method fared: its wins, and the errors that raters marked in its captions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

from pydantic import BaseModel

from dxreview.examples import Header
from dxreview.flags import Lexicon
from dxreview.flags.modality import own_modalities
from dxreview.flags.reading import read
from dxreview.results.comparisons import authors, comparisons
from dxreview.review.forms import ErrorType
from dxreview.review.judgements import Judgement
from dxreview.statistics.bradley_terry import Comparison
from dxreview.statistics.estimates import Rate, rate

ALL_MODALITIES = "all"
_FAMILIES = {
    "nuclear medicine": ("PT", "NM"),
    "CT": ("CT",),
    "MRI": ("MR",),
    "ultrasound": ("US", "IVUS"),
    "X-ray": ("CR", "DX", "RG", "PX", "IO", "RF", "XA", "MG"),
}
Observations = list[tuple[str, float]]


class Outcome(BaseModel):
    method: str
    modality: str
    cases: int
    wins: Rate | None  # of its comparisons with the other methods
    significant_errors: Rate  # of its captions judged, those with one or more


def outcomes(answers: Sequence[Judgement], lexicon: Lexicon) -> list[Outcome]:
    """For every modality together, and then for each."""
    by_modality: dict[str, list[Judgement]] = defaultdict(list)
    for answer in answers:
        by_modality[modality_of(answer.header, answer.reference, lexicon)].append(answer)
    parts = [(ALL_MODALITIES, answers), *(sorted(by_modality.items()) if len(by_modality) > 1 else [])]
    return [outcome for modality, part in parts for outcome in _outcomes(modality, part)]


def win_matrix(played: Sequence[Comparison]) -> dict[str, dict[str, Rate | None]]:
    games: dict[str, dict[str, Observations]] = defaultdict(lambda: defaultdict(list))
    for game in played:
        games[game.first][game.second].append((game.patient, game.score))
        games[game.second][game.first].append((game.patient, 1 - game.score))
    return {method: {other: rate(scores) for other, scores in row.items()} for method, row in games.items()}


def error_types(answers: Sequence[Judgement]) -> dict[str, dict[str, int]]:
    """For each method, how many of its captions were `judged`, `unacceptable`, and marked with each type."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for answer in answers:
        verdict = ["judged", "unacceptable"] if answer.kind == "all_unacceptable" else ["judged"]
        for caption in answer.captions:
            for method in authors(caption):
                counts[method].update({*verdict, *(mark.type for mark in caption.marks)})
    columns = ("judged", "unacceptable", *get_args(ErrorType))
    return {method: {name: counts[method][name] for name in columns} for method in sorted(counts)}


def _outcomes(modality: str, answers: Sequence[Judgement]) -> list[Outcome]:
    wins: dict[str, Observations] = defaultdict(list)
    errors: dict[str, Observations] = defaultdict(list)
    cases: dict[str, set[int]] = defaultdict(set)
    for game in comparisons(answers):
        wins[game.first].append((game.patient, game.score))
        wins[game.second].append((game.patient, 1 - game.score))
    for answer in answers:
        for caption in answer.captions:
            for method in authors(caption):
                errors[method].append((answer.group, any(mark.significant for mark in caption.marks)))
                cases[method].add(answer.case_id)
    return [
        Outcome(
            method=method,
            modality=modality,
            cases=len(cases[method]),
            wins=rate(wins[method]),
            significant_errors=rate(errors[method]),
        )
        for method in sorted(errors)
    ]


def modality_of(header: Header, reference: str | None, lexicon: Lexicon) -> str:
    """From the DICOM header, or else from the reference caption."""
    for family, codes in _FAMILIES.items():
        if header.modality in codes:
            return family
    terms = own_modalities(read(reference or "", lexicon), lexicon)
    named = {name for term in terms for name in lexicon.modalities.line(term.name)}
    return next((family for family in _FAMILIES if family in named), "other or unknown")
