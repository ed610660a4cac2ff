"""The learned reward: fitted weights, and as much of a taste as predicts held-out answers better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from dxreview.flags import Lexicon
from dxreview.reward.choices import Choice
from dxreview.reward.comparisons import Comparisons
from dxreview.reward.definition import Reward
from dxreview.reward.fitting import Fit, fit, weight_table, with_image
from dxreview.reward.reliability import Reliability, rater_reliability

Extent = Literal["clinical", "weights", "wording", "wording and image"]
Fitter = Callable[[np.ndarray], Fit]  # from each answer's weight

FOLDS = 5
FEWEST_GROUPS = 10  # with fewer patients or articles, a standard error cannot be trusted
# In standard errors of the held-out gain. The first keeps random answers from passing for a taste.
CLEAR_GAIN, LIKELY_GAIN = 2.0, 1.0
# Each counted by its rater's weight. From here on, wording fitted to noise seldom shows even a likely gain.
MANY_ANSWERS = 150
SPARSITIES = (0.08, 0.25)  # times the root of the number of answers, as the noise in a phrase's slope grows
IMAGE_SPREADS = (0.3, 0.8)


@dataclass(frozen=True)
class Learned:
    reward: Reward
    extent: Extent
    beats_prior: bool | None  # clearly, on held-out answers; None when they are too few to tell
    raters: list[Reliability]
    data: Comparisons
    held_out: np.ndarray  # each caption's reward, from a fit that saw no answer on its patient or article


@dataclass(frozen=True)
class _Trial:
    """One way of fitting, tried on every fold."""

    extent: Extent
    fitter: Fitter
    fits: list[Fit]
    losses: np.ndarray  # of each patient or article, held out

    def beats(self, other: _Trial, standard_errors: float) -> bool:
        gains = other.losses - self.losses
        return bool(gains.mean() > standard_errors * gains.std(ddof=1) / np.sqrt(len(gains)) + 1e-4)


class _CrossValidation:
    def __init__(self, data: Comparisons, trust: np.ndarray) -> None:
        self.data, self.trust = data, trust
        self.groups = np.unique([choice.group for choice in data.choices], return_inverse=True)[1]
        self.folds = self.groups % FOLDS
        self._kept = [trust * (self.folds != fold) for fold in range(FOLDS)]

    def run(self, extent: Extent, fitter: Fitter) -> _Trial:
        return self._judged(extent, fitter, [fitter(kept) for kept in self._kept])

    def add_image(self, trial: _Trial, spread: float) -> _Trial:
        def fitter(trust: np.ndarray) -> Fit:
            return with_image(trial.fitter(trust), self.data, trust, spread)

        pairs = zip(trial.fits, self._kept, strict=True)
        fits = [with_image(found, self.data, kept, spread) for found, kept in pairs]
        return self._judged("wording and image", fitter, fits)

    def _judged(self, extent: Extent, fitter: Fitter, fits: list[Fit]) -> _Trial:
        losses = [
            self.data.surprise(found.utilities(self.data), self.trust - kept)[0]
            for found, kept in zip(fits, self._kept, strict=True)
        ]
        return _Trial(extent, fitter, fits, np.bincount(self.groups, np.sum(losses, axis=0)))


def learn(prior: Reward, choices: Sequence[Choice], lexicon: Lexicon | None = None) -> Learned:
    data, table, raters = Comparisons(choices, lexicon), weight_table(prior), rater_reliability(choices)
    prior = prior.model_copy(update={"name": "learned", "answers": len(choices)})
    if not choices:
        return Learned(prior, "clinical", None, raters, data, np.zeros(0))
    weight_of = {rater.rater_id: rater.weight for rater in raters}
    validation = _CrossValidation(data, np.array([weight_of[choice.rater_id] for choice in choices]))
    chosen, beats_prior = validation.run("weights", partial(fit, data, table)), None
    if enough := len(set(validation.groups[data.answer_of_pair])) >= FEWEST_GROUPS:
        chosen = _with_taste(chosen, validation, table)
    by_fold = np.array([found.rewards(data, table) for found in chosen.fits])
    held_out = by_fold[validation.folds[data.answer_of_row], np.arange(len(data.answer_of_row))]
    if enough:
        unchanged = validation.run("clinical", partial(fit, data, table, reweigh=False))
        # The likelihood is that of the fit before its guards, which can take back all that it gained.
        gains = data.accuracy(held_out) - data.accuracy(np.tensordot(data.features, table))
        beats_prior = chosen.beats(unchanged, CLEAR_GAIN) and bool(np.nansum(gains * validation.trust) > 0)
    reward = chosen.fitter(validation.trust).reward(data, prior)
    return Learned(reward, chosen.extent, beats_prior, raters, data, held_out)


def _with_taste(plain: _Trial, validation: _CrossValidation, prior: np.ndarray) -> _Trial:
    data = validation.data
    if not data.vocabulary:
        return plain
    penalties = np.sqrt(validation.trust.sum()) * np.array(SPARSITIES)
    wording = _best([validation.run("wording", partial(fit, data, prior, sparsity=one)) for one in penalties])
    needed = LIKELY_GAIN if validation.trust.sum() >= MANY_ANSWERS else CLEAR_GAIN
    chosen = wording if wording.beats(plain, needed) else plain
    if np.allclose(data.images, 0):
        return chosen
    seeing = _best([validation.add_image(wording, spread) for spread in IMAGE_SPREADS])
    return seeing if seeing.beats(plain, CLEAR_GAIN) and seeing.beats(chosen, LIKELY_GAIN) else chosen


def _best(trials: list[_Trial]) -> _Trial:
    return min(trials, key=lambda trial: trial.losses.sum())
