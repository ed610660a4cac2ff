"""Learning curves of the reward, when feedback cases are chosen by what they would teach or drawn by lot.

python benchmarks/case_selection.py --workspace PREPARED [--json]

For each seed, a third of the feedback pool is held out. The simulated panel answers cases of the rest, three
raters to a case, and a curve is how often the reward fitted so far orders two held-out captions as the hidden
taste does. The chosen cases come in rounds, each with the 30% of random ones that fair figures need.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from unittest.mock import patch

import click
import numpy as np
from preference_arms import seen_in
from scipy.special import softmax

from db import rounds
from dxreview.cli.options import json_option
from dxreview.flags import check
from dxreview.review.judgements import slate_captions
from dxreview.reward import Reward, clinical
from dxreview.reward.choices import Choice, Option
from dxreview.reward.comparisons import Comparisons
from dxreview.reward.fitting import NEW_WEIGHT, USUAL_TEMPERATURE, fit, models_of, weight_table
from dxreview.reward.learning import learn
from dxreview.simulation.panel import Panel, habit_for
from dxreview.simulation.tastes import HiddenTaste
from dxreview.statistics.estimates import mean
from dxreview.workspace import Workspace

RATERS_PER_CASE, ROUND, RANDOM_IN_A_ROUND = 3, 10, 3
MEASURED_AT = (30, 60, 120, 240)  # answers
PHRASES = 200  # the commonest
PHRASE_SPREAD = 0.3  # a priori, of the worth of a phrase that no answer has pointed to


def most_telling(waiting: list[Choice], answers: list[Choice], prior: Reward, count: int) -> list[Choice]:
    """Greedily, the cases whose answers would most reduce the reward's variance over all slates (Bayesian
    I-optimal design, on Laplace's approximation). A phrase that seems to matter is given a wider prior."""
    data, table = Comparisons([*answers, *waiting]), weight_table(prior)
    found = fit(data, table, np.repeat([1.0, 0.0], [len(answers), len(waiting)]), sparsity=0.3)
    scores = data.features * np.maximum(np.abs(table), NEW_WEIGHT) / USUAL_TEMPERATURE
    phrases = data.phrases[:, :PHRASES].toarray() * (PHRASE_SPREAD + 2 * np.abs(found.effects[:PHRASES]))
    rows, utilities = np.hstack([scores.reshape(data.rows, -1), phrases]), found.utilities(data)

    # Roots of each slate's Fisher information, [slates, captions, parameters].
    roots = np.zeros((len(data.choices), np.diff(data.starts).max(), rows.shape[1]))
    for root, start, end in zip(roots, data.starts, data.starts[1:], strict=False):
        chances = softmax(utilities[start:end])
        root[: end - start] = np.sqrt(chances)[:, None] * (rows[start:end] - chances @ rows[start:end])
    answered, open_ = roots[: len(answers)], roots[len(answers) :] * np.sqrt(RATERS_PER_CASE)
    precision = np.eye(rows.shape[1]) + np.tensordot(answered, answered, ([0, 1], [0, 1]))
    asked = np.tensordot(open_, open_, ([0, 1], [0, 1]))
    picked: list[int] = []
    for _ in range(count):
        spread = open_ @ np.linalg.inv(precision)
        noise = np.eye(open_.shape[1]) + spread @ open_.mT
        gains = np.linalg.solve(noise, spread @ asked @ spread.mT).trace(axis1=1, axis2=2)
        gains[picked] = -np.inf
        picked.append(int(gains.argmax()))
        precision += open_[picked[-1]].T @ open_[picked[-1]]
    return [waiting[place] for place in picked]


class Experiment:
    def __init__(self, workspace: Workspace, taste: HiddenTaste) -> None:
        self.panel, self.slates, self.worth = Panel(taste), [], {}
        seen = {case.example.case_id: case for case in seen_in(workspace, "feedback")}
        with workspace.db.read() as connection:
            candidates = rounds.assessed_candidates(connection, seen)
            for case_id, row in rounds.current(connection, 1, list(seen)).items():
                case, captions = seen[case_id], slate_captions(row.slate, candidates)
                self.worth[case_id] = [taste(caption.text, case) for caption in captions]
                self.slates.append(
                    Choice(
                        answer_id="",
                        case_id=case_id,
                        group=case.example.group,
                        rater_id=0,
                        reference=case.reference,
                        header=case.header,
                        options=[Option(text=one.text, assessment=one.assessment) for one in captions],
                    )
                )
        self.prior = clinical(models_of(self.slates), ())

    def curve(self, seed: int, choosing: bool) -> Iterator[float]:
        random = Random(seed)
        slates = random.sample(self.slates, len(self.slates))
        held_out, waiting, answers = slates[: len(slates) // 3], slates[len(slates) // 3 :], []
        truth = Comparisons([_ranked(one, [-worth for worth in self.worth[one.case_id]]) for one in held_out])
        while len(answers) < MEASURED_AT[-1]:
            taken = waiting[: RANDOM_IN_A_ROUND if choosing else ROUND]
            if choosing:
                taken += most_telling(waiting[len(taken) :], answers, self.prior, ROUND - len(taken))
            waiting = [slate for slate in waiting if all(slate is not other for other in taken)]
            answers += [answer for slate in taken for answer in self._answers(slate, seed)]
            if len(answers) in MEASURED_AT:
                yield _agreement(learn(self.prior, answers).reward, truth)

    def _answers(self, slate: Choice, seed: int) -> Iterator[Choice]:
        """The same in both arms."""
        random = Random(f"{seed} {slate.case_id}")
        for rater in random.sample(range(self.panel.raters), RATERS_PER_CASE):
            answer = _ranked(slate, self.panel.ranks(self.worth[slate.case_id], rater, random))
            random.shuffle(answer.options)
            yield answer.model_copy(update={"rater_id": rater})


def _ranked(slate: Choice, lowest_first: Sequence[float]) -> Choice:
    levels = sorted(set(lowest_first))
    pairs = zip(slate.options, lowest_first, strict=True)
    options = [option.model_copy(update={"rank": levels.index(value) + 1}) for option, value in pairs]
    return slate.model_copy(update={"options": options})


def _agreement(reward: Reward, truth: Comparisons) -> float:
    options = [option for choice in truth.choices for option in choice.options]
    tastes = [reward.taste.value(option.text, option.assessment.image_sketch) for option in options]
    return float(np.nanmean(truth.accuracy(np.tensordot(truth.features, weight_table(reward))[:-2] + tastes)))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--workspace", "root", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--seeds", type=click.IntRange(2), default=20)
@click.option("--phrase", help="The raters' wording habit, as in `dxreview simulate`.")
@json_option
def main(root: Path, seeds: int, phrase: str | None, as_json: bool) -> None:
    workspace = Workspace.existing(root)
    experiment = Experiment(workspace, HiddenTaste(habit_for(workspace, phrase)))
    if len(experiment.slates) < (needed := MEASURED_AT[-1] // RATERS_PER_CASE * 3 // 2):
        raise click.ClickException(f"The feedback pool needs {needed} cases with references and captions.")
    # The same captions are checked in every fit.
    with patch("dxreview.reward.comparisons.check", cache(check)):
        drawn, chosen = (
            np.array([list(experiment.curve(seed, choosing)) for seed in range(seeds)])
            for choosing in (False, True)
        )
    for answers, by_lot, by_choice in zip(MEASURED_AT, drawn.T, chosen.T, strict=True):
        gain = mean(range(seeds), by_choice - by_lot)
        line = {
            "answers": answers,
            "random": round(by_lot.mean(), 3),
            "chosen": round(by_choice.mean(), 3),
            "difference": np.round([gain.value, gain.low, gain.high], 3).tolist(),
        }
        click.echo(json.dumps(line) if as_json else "  ".join(f"{name}={one}" for name, one in line.items()))


if __name__ == "__main__":
    main()
