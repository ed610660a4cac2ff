"""Bradley-Terry strengths from paired comparisons, with intervals from resampling patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from dxreview.statistics.estimates import Estimate

RESAMPLES = 1_000
FEWEST_PATIENTS = 20  # below this, resampling gives intervals that are too narrow
# A normal prior with a standard deviation of about 3 log-odds. It keeps an unbeaten method finite.
PRIOR_PRECISION = 0.1
# With fewer wins or losses than this, resamples barely differ, and the likelihood's own width is used.
FEWEST_UPSETS = 5
_LENGTH_STEP = 0.25  # comparisons with nearly the same ratio of lengths are fitted as one


class Comparison(NamedTuple):
    patient: str
    first: str
    second: str
    score: float  # 1 if the first won, 0.5 for a tie, 0 if it lost
    length_gap: float = 0  # log2 of the first caption's words over the second's


@dataclass(frozen=True)
class Ranking:
    chances: dict[str, Estimate]  # of beating a method of average strength, best first
    leader: str | None  # the method that is ahead of every other beyond chance
    connected: bool  # whether a chain of comparisons links every two methods
    length_effect: Estimate | None  # the chance of beating a caption that is half as long, all else equal


def rank(comparisons: Sequence[Comparison], control_length: bool = False) -> Ranking:
    if not comparisons:
        return Ranking({}, None, True, None)
    patients, first, second, scores, gaps = (np.array(column) for column in zip(*comparisons, strict=True))
    names, sides = np.unique([first, second], return_inverse=True)
    steps = np.round(gaps / _LENGTH_STEP) if control_length else np.zeros(len(gaps))
    kinds, kind_of = np.unique(np.c_[sides.reshape(2, -1).T, steps].astype(int), axis=0, return_inverse=True)
    identity = np.eye(len(names))
    design = np.c_[identity[kinds[:, 0]] - identity[kinds[:, 1]], kinds[:, 2] * _LENGTH_STEP]
    place = (np.unique(patients, return_inverse=True)[1], kind_of.ravel())
    wins, games = (sparse.csr_array((values, place)) for values in (scores, np.ones(len(scores))))

    random, count = np.random.default_rng(0), games.shape[0]
    draws = [np.ones(count)]
    draws += [np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)]
    won, played = (np.array([table @ draw for draw in draws]) for table in (wins.T, games.T))
    fits, curvature = _fit(design, won, played)
    fitted, resampled = fits[0], fits[1:]

    leads, trails = design[:, :-1] > 0, design[:, :-1] < 0
    method_wins = won[0] @ leads + (played[0] - won[0]) @ trails
    upsets = np.minimum(method_wins, played[0] @ (leads | trails) - method_wins)
    if (upsets < FEWEST_UPSETS).any():
        noise = random.multivariate_normal(np.zeros(len(fitted)), np.linalg.inv(curvature), RESAMPLES)
        noise[:, :-1] -= noise[:, :-1].mean(axis=1, keepdims=True)
        resampled = resampled + noise * np.r_[upsets < FEWEST_UPSETS, False]

    connected = connected_components((leads.T @ trails).astype(int), directed=False)[0] == 1
    seen_by = ((games @ (leads | trails).astype(float)) > 0).sum(axis=0)
    enough = np.r_[(seen_by >= FEWEST_PATIENTS) & connected, count >= FEWEST_PATIENTS]
    bounds = expit(np.percentile(resampled, [2.5, 97.5], axis=0))
    estimates = [
        Estimate(value=value, low=low, high=high) if sure else Estimate(value=value)
        for value, low, high, sure in zip(expit(fitted), *bounds, enough, strict=True)
    ]
    best, *others = order = np.argsort(-fitted[:-1], kind="stable")
    margins = np.percentile(resampled[:, [best]] - resampled[:, others], 2.5, axis=0)
    return Ranking(
        chances={str(names[index]): estimates[index] for index in order},
        leader=str(names[best]) if enough.all() and (margins > 0).all() else None,
        connected=bool(connected),
        length_effect=estimates[-1] if control_length else None,
    )


def _fit(design: np.ndarray, won: np.ndarray, played: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method for every row of counts at once; also the curvature at the first row's fit."""
    size = design.shape[1]
    products = np.einsum("ki,kj->kij", design, design).reshape(len(design), -1)
    fits = np.zeros((len(won), size))
    for _ in range(100):
        chances = expit(fits @ design.T)
        gradient = (won - played * chances) @ design - PRIOR_PRECISION * fits
        curvature = ((played * chances * (1 - chances)) @ products).reshape(-1, size, size)
        curvature += PRIOR_PRECISION * np.eye(size)
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        # A full step can overshoot where one method wins nearly everything.
        fits += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        if np.abs(step).max() < 1e-6:
            break
    return fits, curvature[0]
