"""Which stored answers can train a reward or give targets, and why the others cannot."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import Connection

from db import candidates
from dxreview.assessment import Assessment
from dxreview.examples import RatedExample
from dxreview.flags import load_lexicon
from dxreview.jobs.inventory import Inventory
from dxreview.review.judgements import Judgement, read_judgements
from dxreview.review.studies import read_studies
from dxreview.reward import clinical
from dxreview.reward.choices import Choice, Option
from dxreview.reward.fitting import models_of
from dxreview.reward.learning import learn
from dxreview.reward.reliability import rater_reliability
from dxreview.reward.report import RewardReport, report_on
from dxreview.workspace import Workspace

NO_CHOICE = {"skip": "the case was skipped", "unreadable": "the image was unreadable"}
TRUSTED = 0.5  # the reliability from which a rater's corrections and preferred captions are taught
LIVE_ANSWERS = 1_500  # a page waits for this fit; a run takes every answer
_UNSCORED = Assessment()


@dataclass
class SortedAnswers:
    choices: list[Choice] = field(default_factory=list)  # oldest first
    rated: list[RatedExample] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def describe(self) -> str:
        total, blind = len(self.choices) + self.left_out.total(), sum(choice.blind for choice in self.choices)
        if self.choices:
            heading = (
                f"{len(self.choices):,} of {total:,} answers will train the reward ({blind:,} of them blind)."
            )
        elif total:
            heading = f"0 of {total:,} answers can train the reward, so it will equal the clinical reward."
        else:
            heading = "There are no answers yet, so the learned reward will equal the clinical reward."
        lines = [f"- {count:,} left out: {reason}." for reason, count in self.left_out.most_common()]
        if self.rated:
            lines.append(
                f"Rated cases with a correction or no reference will be trained on ({len(self.rated):,}), "
                "so the new model will not caption them for raters."
            )
        return "\n".join([heading, *lines])


def sort_answers(
    connection: Connection,
    yardstick: str,
    guests: bool = False,
    simulated: bool = False,
    study_id: int = 0,
    with_scores: bool = True,
) -> SortedAnswers:
    """With `simulated`, a simulation's answers are taken in place of people's: `study_id`, or the latest."""
    unscored = candidates.unscored_ids(connection, yardstick)
    studies = [study for study in read_studies(connection).values() if study.kind == "feedback"]
    simulations = [study.id for study in studies if study.settings.simulated]
    simulation = study_id if study_id in simulations else max(simulations, default=0)
    answers, admitted = SortedAnswers(), []
    judgements = read_judgements(connection, with_scores=with_scores)
    for judgement in sorted(judgements, key=lambda judgement: judgement.answered_at):
        if reason := _barred(judgement, guests, simulation if simulated else None):
            answers.left_out[reason] += 1
            continue
        admitted.append(judgement)
        outcome = choice_of(judgement)
        if isinstance(outcome, str):
            answers.left_out[outcome] += 1
        elif any(not unscored.isdisjoint(caption.candidate_ids) for caption in judgement.captions):
            answers.left_out["a caption has not been scored by the current models yet"] += 1
        else:
            answers.choices.append(outcome)
    doubted = {rater.rater_id for rater in rater_reliability(answers.choices) if rater.weight < TRUSTED}
    answers.rated = list(_rated([judgement for judgement in admitted if judgement.rater_id not in doubted]))
    return answers


def report_on_answers(
    workspace: Workspace, guests: bool = False, simulated: bool = False, study_id: int = 0
) -> RewardReport:
    """What a retraining would learn now. It rests on stored scores, and loads no model."""
    with workspace.db.read() as connection:
        yardstick = Inventory.take(workspace, connection).yardstick
        choices = sort_answers(connection, yardstick, guests, simulated, study_id).choices
    newest = choices[-LIVE_ANSWERS:]
    report = report_on(learn(clinical(models_of(newest), ()), newest, load_lexicon(workspace.lexicon)))
    if len(newest) < len(choices):
        report.verdict += f" This is from the newest {len(newest):,} of {len(choices):,} answers."
    return report


def choice_of(judgement: Judgement) -> Choice | str:
    """The answer as the reward takes it, or the reason why it teaches nothing."""
    if judgement.kind in NO_CHOICE:
        return NO_CHOICE[judgement.kind]
    options = [
        Option(
            text=caption.text,
            assessment=caption.assessment or _UNSCORED,
            rank=caption.rank,
            significant_errors=sum(mark.significant for mark in caption.marks),
            minor_errors=sum(not mark.significant for mark in caption.marks),
        )
        for caption in judgement.captions
        # The reference scores perfectly against itself, which says nothing of what the metrics are worth.
        if not caption.is_reference
    ]
    choice = Choice(
        answer_id=judgement.answer_id,
        case_id=judgement.case_id,
        group=judgement.group,
        rater_id=judgement.rater_id,
        simulated=judgement.simulated,
        blind=judgement.mode == "blind",
        reference=judgement.reference,
        header=judgement.header,
        options=options,
        all_unacceptable=judgement.kind == "all_unacceptable",
        check_passed=judgement.check.passed if judgement.check else None,
    )
    if not options or not (choice.contests() or choice.rejected() or choice.check_passed is not None):
        return "no model's caption was ranked against another, or rejected"
    return choice


def _barred(judgement: Judgement, guests: bool, simulation: int | None) -> str | None:
    if judgement.pool != "feedback":
        return f"the case is in the {judgement.pool} pool, which never trains anything"
    if simulation is not None:
        return None if judgement.study_id == simulation else "it is not from the latest simulation"
    if judgement.simulated:
        return "the rater is simulated"
    if judgement.role == "guest" and not guests:
        return "the rater is a guest, and guests are not included"
    return None


def _rated(judgements: list[Judgement]) -> Iterator[RatedExample]:
    """A case that is trained on is lost to later rating, so one whose reference stands is left alone."""
    by_case = defaultdict(list)
    for judgement in judgements:
        if judgement.kind not in NO_CHOICE:
            by_case[judgement.case_id].append(judgement)
    for case_id, answers in sorted(by_case.items()):
        latest = answers[-1]
        answers = [answer for answer in answers if answer.frame == latest.frame]
        corrections = [answer.correction for answer in answers if answer.correction]
        preferred = [
            caption.text
            for answer in answers
            for caption in answer.captions
            if caption.rank == 1 and not caption.marks and latest.reference is None
        ]
        if corrections or preferred:
            yield RatedExample(
                case_id=case_id,
                image=latest.image,
                frame=latest.frame,
                group=latest.group,
                header=latest.header,
                caption=corrections[-1] if corrections else None,
                targets=tuple(corrections or preferred),
            )
