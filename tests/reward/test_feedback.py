import pytest
from click.testing import CliRunner

from db import candidates, runs
from db.secrets import secrets
from dxreview.cli import main
from dxreview.errors import InputError
from dxreview.examples import RatedExample
from dxreview.jobs import orders
from dxreview.jobs.feedback import report_on_answers, sort_answers
from dxreview.jobs.inventory import Inventory
from dxreview.jobs.results import take_in
from dxreview.review.simulated import Task
from dxreview.reward.choices import Choice
from dxreview.simulation.tastes import HiddenTaste
from tests.review.cases import THREE, TRUTH, add_cases, configure, made_up_scores
from tests.review.raters import Tab, judgements, texts

SIZED = {
    "sft": "Left effusion.",
    "contrastive": "A left effusion measuring 13 cm.",
    "mixer": "There is a small left effusion at the base.",
}


def scored(workspace):
    with workspace.db.write() as connection:
        yardstick = Inventory.take(workspace, connection).yardstick
        connection.execute(candidates.candidates.update().values(yardstick=yardstick))
    return yardstick


def sorted_answers(workspace, **whose):
    yardstick = scored(workspace)
    with workspace.db.read() as connection:
        return sort_answers(connection, yardstick, **whose)


def run(workspace, *arguments):
    return CliRunner().invoke(main, ["simulate", "--workspace", str(workspace.root), *arguments])


def test_the_whole_answer_reaches_the_reward(workspace):
    add_cases(workspace, 3, THREE)
    configure(workspace, blind_share=0)
    tab = Tab(workspace, "one")
    ranked, rejected, skipped = tab.line()
    mark = {"caption": 2, "type": "missed_finding", "significant": True}
    tab.answer(ranked, ranks=[2, 1, 2], marks=[mark])
    tab.answer(rejected, "all_unacceptable", correction="Right effusion.")
    tab.answer(skipped, "skip", correction="Half a thought")
    found = sorted_answers(workspace)
    first, second = found.choices
    assert [option.text for option in first.options] == texts(ranked)
    assert set(first.ordered_pairs()) == {(1, 0), (1, 2), (0, 2)}
    assert (second.rejected(), found.left_out) == ([0, 1, 2], {"the case was skipped": 1})
    [rated] = found.rated
    assert (rated.case_id, rated.caption, rated.targets) == (
        second.case_id,
        "Right effusion.",
        ("Right effusion.",),
    )


def test_without_a_reference_the_preferred_caption_is_the_target_unless_it_has_an_error(workspace):
    add_cases(workspace, 2, THREE, reference=None)
    configure(workspace, blind_share=0)
    tab = Tab(workspace, "one")
    clean, faulty = tab.line()
    tab.answer(clean, ranks=[None, 1, None])
    tab.answer(faulty, marks=[{"caption": 0, "type": "missed_finding", "significant": False}])
    [rated] = sorted_answers(workspace).rated
    assert (rated.caption, rated.targets) == (None, (texts(clean)[1],))


def test_guests_count_only_if_included_and_stale_scores_never(workspace):
    add_cases(workspace, 2, THREE, reference=None)
    Tab(workspace, "visitor", "guest").finish()
    assert not sorted_answers(workspace).choices and not sorted_answers(workspace).rated
    assert len(sorted_answers(workspace, guests=True).choices) == 2
    with workspace.db.read() as connection:
        assert not sort_answers(connection, "other models", guests=True).choices


def test_a_simulation_is_learned_only_when_asked_for(workspace):
    add_cases(workspace, 50, SIZED, truth=TRUTH, reference=None)
    with workspace.db.write() as connection:
        connection.execute(secrets.update().values(key=bytes(32)))  # it decides the order on the screen
        # Scores that were the same for each of a method's captions could stand in for its wording.
        candidates.set_assessments(connection, "", {id: made_up_scores(id) for id in range(1, 151)})
    scored(workspace)
    result = run(workspace, "--answers", "200")
    assert "200 simulated answers from 5 raters who prefer captions with the true size" in result.stdout
    assert all(judgement.simulated for judgement in judgements(workspace))
    assert sorted_answers(workspace, guests=True).left_out == {"the rater is simulated": 200}

    report = report_on_answers(workspace, simulated=True)
    assert report.simulated and report.beats_clinical and report.verdict in result.stdout
    assert report.used == "wording" and report.accuracy[-1].low > 0.7
    assert report.raters[-1].weight < 0.5 < min(rater.weight for rater in report.raters[:-1])
    targets = [
        target for rated in sorted_answers(workspace, simulated=True).rated for target in rated.targets
    ]
    assert targets.count(SIZED["contrastive"]) > 0.8 * len(targets)

    run(workspace, "--answers", "4", "--opposite")
    assert len(sorted_answers(workspace, simulated=True).choices) == 4


def test_a_run_freezes_the_answers_and_counts_its_rated_cases_as_seen(workspace):
    add_cases(workspace, 2, {}, pool="train", images=["trained on"])
    add_cases(workspace, 3, SIZED, truth=TRUTH, reference=None)

    def finished(run_id):
        with workspace.db.read() as connection:
            row = runs.get(connection, run_id)
        take_in(workspace, row, {})
        return workspace.run_folder(run_id)

    finished(orders.order_training(workspace, "sft"))
    scored(workspace)
    with pytest.raises(InputError, match="no simulated answers"):
        orders.order_training(workspace, "mixer", simulated=True)
    run(workspace, "--answers", "9", "--careless", "0", "--noise", "0")
    assert not finished(orders.order_training(workspace, "mixer")).rows("answers", Choice)

    run_id = orders.order_training(workspace, "mixer", simulated=True)
    folder = finished(run_id)
    assert (len(folder.rows("answers", Choice)), len(folder.rows("rated", RatedExample))) == (9, 3)
    with workspace.db.read() as connection:
        assert not candidates.uncaptioned_cases(connection, "mixer-2", run_id, "feedback", 9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "has captions yet"),
        (["--careless", "6"], "only 5 raters"),
        (["--study", "Feedback"], "not an open study for"),
    ],
)
def test_a_simulation_that_cannot_run_says_why(workspace, arguments, message):
    configure(workspace)
    assert message in run(workspace, *arguments).stderr


def test_simulated_raters_put_truth_before_their_habit():
    case = Task(1, "", 0, None, None, TRUTH, False, [], None)
    best_first = [
        "A left effusion measuring 130 mm.",
        "A left effusion with no mass.",
        "A right effusion measuring 13 cm.",
        "A left mass.",
        "A left mass measuring 2 cm.",
    ]
    assert [HiddenTaste()(text, case) for text in best_first] == [1, 0, -1, -2, -3]
    assert [HiddenTaste(opposite=True)(text, case) for text in best_first[:2]] == [-1, 0]
    assert [HiddenTaste("Left effusion")(text, case) for text in best_first[:3]] == [1, 1, -2]
