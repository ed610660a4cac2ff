"""When a score is low enough to flag, calibrated for each model on captioned images.

Each image is scored with its true caption and with another image's. A score is flagged only if it is both
lower than nearly all true captions get, and no higher than another image's caption can reach by chance.
"""

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from dxreview.metrics.names import FLAGGED_SCORES
from dxreview.metrics.pairs import Pair
lazy from dxreview.metrics.suite import MetricSuite

TAIL = 0.05
FEWEST_EXAMPLES = 20  # with fewer, a tail of 5% holds no example
MOST_EXAMPLES = 200


class Threshold(BaseModel, frozen=True):
    value: float  # a score below this is flagged
    model: str
    examples: int


class Thresholds(BaseModel, frozen=True):
    scores: dict[str, Threshold] = {}

    def of(self, name: str, model: str) -> float | None:
        threshold = self.scores.get(name)
        return threshold.value if threshold and threshold.model == model else None


def calibrate(
    suite: MetricSuite, examples: Sequence[Pair], names: Collection[str] = FLAGGED_SCORES
) -> Thresholds:
    """Calibrate on the references and pictures of `examples`. A score with too few gets no threshold."""
    true = [replace(pair, candidate=pair.reference) for pair in examples if pair.reference]
    true.sort(key=lambda pair: (pair.candidate, pair.picture.key if pair.picture else ""))
    true = random.Random(0).sample(true, min(len(true), MOST_EXAMPLES))
    mismatched = [
        replace(pair, candidate=other.candidate)
        for pair, other in zip(true, true[1:] + true[:1], strict=True)
        if other.candidate != pair.candidate
    ]
    found = {}
    for name in names:
        by_chance = _values(suite, name, mismatched)
        if len(by_chance) < FEWEST_EXAMPLES:
            continue
        when_true = _values(suite, name, true)
        # Concept F1 takes few values, and one equal to the chance level is no better than chance.
        above_chance = math.nextafter(np.quantile(by_chance, 1 - TAIL), math.inf)
        value = min(above_chance, float(np.quantile(when_true, TAIL)))
        found[name] = Threshold(value=value, model=suite.sources[name].model, examples=len(when_true))
    return Thresholds(scores=found)


def _values(suite: MetricSuite, name: str, pairs: list[Pair]) -> list[float]:
    return [result.value for result in suite.measure(name, pairs) if result and result.weakness]
