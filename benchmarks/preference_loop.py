"""Whether simulated raters' answers make the model better by their hidden taste, on images nobody rated.

python benchmarks/preference_loop.py [--json] [--data FOLDER | --workspace PREPARED] [--keep FOLDER]

Every arm is a Mixer run from the same model, with the profile's settings. `control` has no answers, so its
reward is `clinical`; `oracle` is rewarded by the hidden taste itself; `greedy` is `learned` with the thesis's
baseline. The last line is the mean over seeds.
"""

import json
import re
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import click
import numpy as np
from preference_arms import ARMS, Result, Seen, Trainer, seen_in
from preference_start import SFT_STEPS, prepared

from dxreview.cli.options import json_option
from dxreview.demo.truth import Truth
from dxreview.files import write_text
from dxreview.flags import check
from dxreview.metrics.words import distinct_share, rouge1_and_gain
from dxreview.simulation.panel import habit_for
from dxreview.simulation.tastes import HiddenTaste, side_is_right
from dxreview.statistics.estimates import Estimate, mean
from dxreview.workspace import Workspace

HEADLINE = ("control", "learned", "oracle", "greedy")  # run with every seed; the other arms, with the first


def measures(captions: list[str], seen: list[Seen], taste: HiddenTaste) -> dict[str, np.ndarray]:
    """Each image's value of each figure."""

    def each(measure: Callable[[str, Seen], float]) -> np.ndarray:
        return np.array([measure(text, case) for text, case in zip(captions, seen, strict=True)], float)

    references = [case.reference for case in seen]
    return {
        "taste": each(taste),
        "habit": each(taste.habit),
        "with_habit": each(lambda text, _: taste.shown_by(text)),
        "words": each(lambda text, _: len(text.split())),
        "image_gain": rouge1_and_gain(captions, references)[1],
        # A true size lowers ROUGE-1 against a reference that has none, so it is also taken without sizes.
        "image_gain_sizes_aside": rouge1_and_gain(_without_sizes(captions), _without_sizes(references))[1],
        "correct_side": each(_has_correct_side),
    }


def _without_sizes(captions: list[str]) -> list[str]:
    return [re.sub(r" measuring [\d.]+ cm", "", text) for text in captions]


def _has_correct_side(text: str, case: Seen) -> bool:
    if case.truth:
        return side_is_right(text, Truth(**case.truth))
    return not any(
        flag.kind == "laterality" for flag in check(case.reference, text, header=case.header).flags
    )


def compared(arms: list[dict], controls: list[dict], seen: list[Seen]) -> dict[str, object]:
    """Means over seeds. The intervals allow for the draw of patients, and not for that of seeds."""
    groups = [case.example.group for case in seen]

    def change(name: str, shaped: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Estimate:
        pairs = zip(arms, controls, strict=True)
        return mean(groups, np.mean([shaped(arm[name] - control[name]) for arm, control in pairs], axis=0))

    found = {
        "win_rate": change("taste", lambda gaps: (np.sign(gaps) + 1) / 2),
        "gain": change("taste"),
        "image_gain_change": change("image_gain"),
        "image_gain_sizes_aside_change": change("image_gain_sizes_aside"),
        "correct_side_change": change("correct_side"),
    }
    words = [np.mean([one["words"] for one in side]) for side in (arms, controls)]
    return {
        **{name: round(estimate.value, 3) for name, estimate in found.items()},
        "length_growth": round(float(words[0] / words[1]) - 1, 3),
        "intervals": {name: np.round([one.low, one.high], 3).tolist() for name, one in found.items()},
    }


def described(result: Result, measured: dict[str, np.ndarray]) -> dict[str, object]:
    figures = {name: round(float(values.mean()), 3) for name, values in measured.items()}
    figures |= {
        "distinct": round(distinct_share(result.captions), 3),
        "cpu_seconds": round(result.cpu_seconds),
    }
    if rewards := result.summary.get("validation"):
        figures["validation_reward"] = round(rewards["validation_reward"], 3)
    if report := result.report:
        figures |= {
            "answers": report.answers,
            "reward_used": report.used,
            "claims_gain": report.beats_clinical,
            "held_out": {
                row.reward: round(row.accuracy, 3) for row in report.accuracy if row.answers_from == "blind"
            },
            "reliability": [round(rater.weight, 2) for rater in report.raters],
            "liked": [phrase.words for phrase in report.liked[:3]],
        }
    return figures


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Default: synthetic studies.")
@click.option(
    "--workspace", "root", type=click.Path(exists=True, path_type=Path), help="One that is trained already."
)
@click.option(
    "--keep", type=click.Path(path_type=Path), help="Keep finished arms here, and reuse those it has."
)
@click.option("--from", "start_from", default="sft", help="The model that every arm starts from.")
@click.option("--sft-steps", type=click.IntRange(1), default=SFT_STEPS, help="On the synthetic studies.")
@click.option("--seeds", type=click.IntRange(1), default=3)
@click.option(
    "--arm", "arms", type=click.Choice(ARMS), multiple=True, help="Default: all. The control always runs."
)
@click.option("--phrase", help="The raters' wording habit, as in `dxreview simulate`.")
@click.option("--options", default="{}", help="JSON laid over the profile's [training.mixer].")
@click.option("--pool", type=click.Choice(["test", "validation"]), default="test", help="Tune on validation.")
@json_option
def main(data, root, keep, start_from, sft_steps, seeds, arms, phrase, options, pool, as_json) -> None:
    def say(line: dict[str, object]) -> None:
        click.echo(
            json.dumps(line) if as_json else "  ".join(f"{name}={value}" for name, value in line.items())
        )

    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        workspace = Workspace.existing(root) if root else prepared(folder, data, sft_steps)
        taste, seen = HiddenTaste(habit_for(workspace, phrase)), seen_in(workspace, pool)
        setting = workspace.keyed_hash(repr((start_from, taste, options, pool)))[:8]
        measured: dict[str, list[dict]] = {}

        def run(arm: str, seed: int, train: Callable[[], Result]) -> dict[str, object]:
            file = folder / f"{setting}-{arm}-{seed}.json"
            if not file.exists():
                write_text(file, train().model_dump_json(indent=1))
            result = Result.model_validate_json(file.read_bytes())
            measured.setdefault(arm, []).append(measures(result.captions, seen, taste))
            return {"arm": arm, "seed": seed, **described(result, measured[arm][-1])}

        others = [arm for arm in arms or ARMS if arm not in HEADLINE]
        headline = [arm for arm in HEADLINE if arm == "control" or arm in (arms or ARMS)]
        trainer = Trainer(workspace, start_from, taste, seen, json.loads(options))
        say(run("start", 0, trainer.start))
        for arm, seed in [*product(headline, range(seeds)), *product(others, [0])]:
            line = run(arm, seed, partial(trainer.arm, arm, seed))
            control = measured["control"][seed : seed + 1]
            say(line if arm == "control" else line | compared(measured[arm][-1:], control, seen))
    last = {"raters": f"simulated; they prefer {taste}", "seeds": seeds, "images": len(seen)}
    if "learned" in measured:
        last |= compared(measured["learned"], measured["control"], seen)
        last["length_growth_from_start"] = compared(measured["learned"], measured["start"] * seeds, seen)[
            "length_growth"
        ]
    if "oracle" in measured:
        oracle = compared(measured["oracle"], measured["control"], seen)
        last |= {"oracle_win_rate": oracle["win_rate"], "oracle_gain": oracle["gain"]}
        if "gain" in last and oracle["gain"] > 0:
            last["share_of_oracle_gain"] = round(last["gain"] / oracle["gain"], 3)
    if {"learned", "greedy"} <= measured.keys():
        last["learned_against_greedy"] = compared(measured["learned"], measured["greedy"], seen)
    say(last)


if __name__ == "__main__":
    main()
