"""Answers as arrays: a row for each caption judged, and the contests between rows that the raters decided."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import compress

import numpy as np
from scipy import sparse

from dxreview.flags import Lexicon, Report, check
from dxreview.reward.choices import Choice, Option
from dxreview.reward.taste import phrases_of
from dxreview.reward.terms import RULE_FEATURES, SCORE_FEATURES, features

FEATURES = (*SCORE_FEATURES, *RULE_FEATURES)
MOST_PHRASES = 2_000
FEWEST_CASES = 3  # in which a phrase must set captions apart
SLIPS = 0.2  # the chance, before it is read, that an answer was given at random
_BAR = -1  # in place of a caption: the least that a rater accepts


class Comparisons:
    def __init__(self, choices: Sequence[Choice], lexicon: Lexicon | None = None) -> None:
        """The last two rows are no captions, but the bars for cases with and without a reference."""
        self.choices = choices
        counts = [len(choice.options) for choice in choices]
        self.starts = np.cumsum([0, *counts])  # each answer's first row
        self.answer_of_row = np.repeat(np.arange(len(choices)), counts)
        options = [option for choice in choices for option in choice.options]
        self.rows = len(options) + 2

        # [rows, with and without a reference, features]. Centred, so that a bar starts at the usual caption.
        measured = np.full((self.rows, 2, len(FEATURES)), np.nan)
        checked = cache(partial(check, lexicon=lexicon))  # several raters see each caption
        for start, choice in zip(self.starts, choices, strict=False):
            found = [_features(choice, option, checked) for option in choice.options]
            for column, name in enumerate(FEATURES):
                # A feature that one caption lacks is left out for all of them, and so favours none.
                if all(name in values for values in found):
                    rows = slice(start, start + len(found))
                    measured[rows, _kind(choice), column] = [values[name] for values in found]
        self.features = np.ma.masked_invalid(measured).anom(axis=0).filled(0)

        # What sways a rater, and is fitted so that the reward need not take it up: length, first place, bars.
        self.controls = np.zeros((self.rows, 4))
        lengths = np.log2([1 + len(option.text.split()) for option in options])
        self.controls[:-2, 0] = lengths - lengths.mean() if options else 0
        self.controls[self.starts[:-1], 1] = 1
        self.controls[-2:, 2:] = np.eye(2)

        said = {text: phrases_of(text) for text in {option.text for option in options}}
        self.vocabulary = _vocabulary(choices, said)
        self.phrases = _incidence([*(said[option.text] for option in options), (), ()], self.vocabulary)
        self.usual_image, self.images = _centred([option.assessment.image_sketch for option in options])
        self._lay_out_contests()
        pairs = [
            (answer, start + better, start + worse)
            for answer, (start, choice) in enumerate(zip(self.starts, choices, strict=False))
            for better, worse in choice.ordered_pairs()
        ]
        self.answer_of_pair, self.better, self.worse = np.reshape(pairs, (-1, 3)).astype(int).T

    def _lay_out_contests(self) -> None:
        # Where no caption was ever rejected, nothing places the bar.
        has_bar = any(choice.rejected() for choice in self.choices)
        answers: list[int] = []
        contests, rows, shares = [], [], []
        for answer, (start, choice) in enumerate(zip(self.starts, self.choices, strict=False)):
            bar = self.rows - 2 + _kind(choice)
            for entrants, winners in [*choice.contests(), *(_acceptances(choice) if has_bar else ())]:
                contests += [len(answers)] * len(entrants)
                answers.append(answer)
                rows += [bar if place == _BAR else start + place for place in entrants]
                shares += [(place in winners) / len(winners) for place in entrants]
        self.answer_of_contest, self.contest_of_entry = np.array(answers, int), np.array(contests, int)
        self.row_of_entry, self.share_of_entry = np.array(rows, int), np.array(shares)
        sizes = np.bincount(self.contest_of_entry)
        self._loss_of_a_slip = np.bincount(self.answer_of_contest, np.log(sizes), len(self.choices))

    def surprise(self, utilities: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each answer's negative log-likelihood times its `trust`, and their sum's slope in each utility."""
        contest, entered = self.contest_of_entry, utilities[self.row_of_entry]
        peaks = np.full(len(self.answer_of_contest), -np.inf)
        np.maximum.at(peaks, contest, entered)
        entered = entered - peaks[contest]
        log_chances = entered - np.log(np.bincount(contest, np.exp(entered)))[contest]
        answer = self.answer_of_contest[contest]
        losses = np.bincount(answer, -self.share_of_entry * log_chances, len(self.choices))
        # An answer is given with care or is a slip, so one that defies a clear taste says little against it.
        careful = np.log1p(-SLIPS) - losses
        either = np.logaddexp(careful, np.log(SLIPS) - self._loss_of_a_slip)
        slopes = (trust * np.exp(careful - either))[answer] * (np.exp(log_chances) - self.share_of_entry)
        return -trust * either, np.bincount(self.row_of_entry, slopes, self.rows)

    def accuracy(self, values: np.ndarray) -> np.ndarray:
        """The share of each answer's ordered pairs that `values` order alike; NaN if it orders none."""
        gaps = np.round(values[self.better] - values[self.worse], 9)
        hits = np.bincount(self.answer_of_pair, (np.sign(gaps) + 1) / 2, len(self.choices))
        pairs = np.bincount(self.answer_of_pair, minlength=len(self.choices))
        return hits / np.where(pairs, pairs, np.nan)

    def ranges(self, values: np.ndarray) -> np.ndarray:
        """From the lowest to the highest of each answer's captions."""
        captions, starts = values[:-2], self.starts[:-1]
        return np.maximum.reduceat(captions, starts) - np.minimum.reduceat(captions, starts)


def _kind(choice: Choice) -> int:
    return int(choice.reference is None)


def _features(choice: Choice, option: Option, checked: Callable[..., Report]) -> dict[str, float]:
    report = checked(choice.reference, option.text, header=choice.header)
    return features(option.text, choice.reference, option.assessment, report.flags)


def _acceptances(choice: Choice) -> Iterator[tuple[list[int], list[int]]]:
    """The bar beats every rejected caption, and a caption ranked first beats the bar."""
    if rejected := choice.rejected():
        yield [*rejected, _BAR], [_BAR]
    first = [place for place, option in enumerate(choice.options) if option.rank == 1]
    if best := [place for place in first if place not in rejected]:
        yield [*best, _BAR], best


def _vocabulary(choices: Sequence[Choice], said: dict[str, set[str]]) -> list[str]:
    """Drawn from the captions alone, so held-out answers tell it nothing."""
    telling = set()
    for choice in choices:
        sets = [said[option.text] for option in choice.options]
        telling |= {(choice.case_id, phrase) for phrase in set.union(*sets) - set.intersection(*sets)}
    cases = Counter(phrase for _, phrase in telling)
    common = sorted(cases, key=lambda phrase: (-cases[phrase], phrase))[:MOST_PHRASES]
    return [phrase for phrase in common if cases[phrase] >= FEWEST_CASES]


def _incidence(rows: Sequence[set[str] | tuple[()]], vocabulary: list[str]) -> sparse.csr_array:
    column_of = {phrase: column for column, phrase in enumerate(vocabulary)}
    columns = [sorted(column_of[phrase] for phrase in row if phrase in column_of) for row in rows]
    ends = np.cumsum([0, *map(len, columns)])
    flat = np.array([column for row in columns for column in row], int)
    return sparse.csr_array((np.ones(len(flat)), flat, ends), (len(rows), len(vocabulary)))


def _centred(sketches: list[tuple[float, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """The mean sketch, and each row's difference from it. A row without one gets the mean."""
    present = [bool(sketch) for sketch in sketches]
    known = np.array(list(compress(sketches, present)) or [()])
    images = np.zeros((len(sketches) + 2, known.shape[1]))
    images[np.flatnonzero(present)] = known - known.mean(0)
    return known.mean(0), images
