"""Scores each image of a submission file, for the caption task or the concept task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path

import numpy as np
from tqdm import tqdm

from dxreview.errors import InputError
from dxreview.metrics.concept_task import concept_f1, secondary_f1
from dxreview.metrics.names import BERTSCORE_RECALL
from dxreview.metrics.sources import ROUGE1, Source
from dxreview.metrics.submissions import matching_rows, read_rows, read_scores
from dxreview.metrics.totals import PARTS, totals
from dxreview.metrics.words import distinct_share, rouge1, rouge1_and_gain
from dxreview.pictures import Picture
from dxreview.tables import split_concepts
lazy from dxreview.metrics.pairs import Measured, Pair
lazy from dxreview.metrics.suite import PAIRS_AT_ONCE, MetricSuite


@dataclass(frozen=True)
class Column:
    source: Source
    values: np.ndarray  # one for each image; NaN where the metric skips it
    cut: int = 0  # how many texts were longer than the model reads


@dataclass
class Scored:
    columns: dict[str, Column] = field(default_factory=dict)
    distinct: float | None = None
    unchecked: dict[str, str] = field(default_factory=dict)


class References:
    """The right answers, in the order of their ids, so that no figure depends on the order of a file."""

    def __init__(self, path: Path, column: str) -> None:
        rows = read_rows(path, column)
        self.path, self._column, self.ids = path, column, sorted(rows)
        self.cells = [rows[name][column].strip() for name in self.ids]

    def answers_in(self, path: Path) -> list[str]:
        return [row[self._column].strip() for row in matching_rows(path, self._column, self.ids, self.path)]

    def given_scores(self, files: Mapping[str, Path]) -> dict[str, Column]:
        return {
            name: Column(
                Source("From the official evaluator", file.name, official=True),
                np.array(read_scores(file, self.ids, self.path)),
            )
            for name, file in files.items()
        }


def score_concepts(answers: Sequence[str], references: References, manual: Path | None) -> Scored:
    found = [split_concepts(cell) for cell in answers]
    primary = list(map(concept_f1, found, map(split_concepts, references.cells), strict=True))
    scored = Scored({"concept_f1": Column(Source("Concept F1", "concept_f1", True), np.array(primary))})
    if manual:
        secondary = list(
            map(secondary_f1, found, map(split_concepts, references.answers_in(manual)), strict=True)
        )
        if all(value is None for value in secondary):
            raise InputError(
                f"{manual}: no row names a modality or a body region. Give the dataset's concepts_manual.csv."
            )
        source = Source("Secondary concept F1", "concept_f1_secondary", True)
        scored.columns["concept_f1_secondary"] = Column(source, np.array(secondary, dtype=float))
    return scored


class CaptionTask:
    """Scores any number of submissions against the same references, loading each model once."""

    def __init__(
        self,
        references: References,
        metrics: Sequence[str],
        suite: MetricSuite | None,  # None if no metric needs one
        pictures: Sequence[Picture] | None,
        recall: bool,
    ) -> None:
        self._references, self._metrics, self._suite = references.cells, metrics, suite
        self._pictures, self._recall = pictures, recall

    def score(self, captions: Sequence[str], given: Mapping[str, Column]) -> Scored:
        scored = Scored(distinct=distinct_share(captions))
        for name in self._metrics:
            if name == "rouge1":
                scored.columns |= self._rouge1(captions)
            if name in given:
                scored.columns[name] = given[name]
            elif name == "similarity" and self._pictures is None:
                scored.unchecked[name] = "It needs the images: pass --images DIR."
            elif name != "rouge1":
                scored.columns[name] = self._measure(name, captions)
        for name, values in totals({name: column.values for name, column in scored.columns.items()}).items():
            official = all(scored.columns[part].source.official for part in PARTS[name])
            source = Source(name.capitalize(), f"mean of {', '.join(PARTS[name])}", official)
            scored.columns[name] = Column(source, values)
        return scored

    def _rouge1(self, captions: Sequence[str]) -> dict[str, Column]:
        if len(captions) == 1:
            return {"rouge1": Column(ROUGE1, np.array([rouge1(captions[0], self._references[0])]))}
        own, gain = rouge1_and_gain(captions, self._references)
        source = Source("Image gain", "rouge1 less its mean against the other references")
        return {"rouge1": Column(ROUGE1, own), "image_gain": Column(source, gain)}

    def _measure(self, name: str, captions: Sequence[str]) -> Column:
        assert self._suite
        score = BERTSCORE_RECALL if name == "bertscore" and self._recall else name
        pictures: Iterable[Picture | None] = self._pictures or repeat(None)
        pairs = list(map(Pair, captions, self._references, pictures, strict=False))
        results: list[Measured] = []
        with tqdm(desc=name, total=len(pairs), unit="caption", leave=False, disable=None) as bar:
            for start in range(0, len(pairs), PAIRS_AT_ONCE):
                results += filter(None, self._suite.measure(score, pairs[start : start + PAIRS_AT_ONCE]))
                bar.update(len(results) - bar.n)
        values = np.array([result.value for result in results])
        return Column(self._suite.sources[score], values, sum(result.cut for result in results))
