import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from dxreview.reward import Reward
from dxreview.reward.comparisons import SLIPS, Comparisons
from dxreview.reward.fitting import fit, weight_table
from dxreview.reward.learning import learn
from dxreview.reward.reliability import rater_reliability
from dxreview.reward.report import report_on
from tests.reward.answering import PRIOR, answers, careless, choice, likes, option


def by_scores(rouge1, alignscore):
    return lambda words, scores, sketch: rouge1 * scores["rouge1"] + alignscore * scores["alignscore"]


def ratio(choices):
    data = Comparisons(choices)
    weights = fit(data, weight_table(PRIOR), np.ones(len(choices))).reward(data, PRIOR).weights
    return weights["rouge1"] / weights["alignscore"]


def test_no_answers_give_the_prior():
    learned = learn(PRIOR, [])
    assert learned.reward == PRIOR.model_copy(update={"name": "learned"})
    assert report_on(learned).accuracy == []


@pytest.mark.parametrize("care", [1, 3])
def test_the_same_values_give_the_same_weights_however_closely_raters_follow_them(care):
    assert ratio(answers(by_scores(4 * care, 1 * care), cases=300)) == pytest.approx(4, rel=0.3)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.floats(-9, 9), st.floats(-9, 9), st.integers(1, 8))
def test_a_few_answers_move_the_weights_but_never_cheapen_a_fault(rouge1, alignscore, cases):
    learned = learn(PRIOR, answers(by_scores(rouge1, alignscore), cases=cases))
    assert (learned.extent, learned.beats_prior) == ("weights", None)
    assert learned.reward.weights != PRIOR.weights
    for name, before in PRIOR.weights.items():
        assert learned.reward.weights[name] > 0 if before > 0 else learned.reward.weights[name] <= before


def test_a_wording_habit_is_found_and_reported():
    learned = learn(PRIOR, answers(likes("beta"), likes("beta"), blind=True))
    report = report_on(learned)
    assert (report.used, report.beats_clinical, report.liked[0].words) == ("wording", True, "beta")
    accuracy = {row.reward: row for row in report.accuracy if row.answers_from == "blind"}
    assert accuracy["learned"].low > 0.6 > accuracy["clinical"].high
    taste = Reward.model_validate_json(learned.reward.model_dump_json()).taste
    assert taste.value("beta beta", ()) == taste.value("beta", ()) <= -PRIOR.weights["contradictions"]


def test_a_taste_that_depends_on_the_image_is_found():
    def rater(words, scores, sketch):
        return 4 * sketch[0] * ("beta" in words)

    learned = learn(PRIOR, answers(rater, rater))
    assert learned.extent == "wording and image"
    assert (
        learned.reward.taste.value("beta", (1, 0)) > 0.1 > -0.1 > learned.reward.taste.value("beta", (-1, 0))
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_answers_teach_no_taste_and_no_gain_is_claimed(seed):
    report = report_on(learn(PRIOR, answers(careless, careless, cases=50, seed=seed)))
    assert (report.used, report.beats_clinical, report.liked) == ("weights", False, [])
    assert "no better" in report.verdict


@pytest.mark.parametrize("seed", range(3))
def test_the_slope_is_that_of_the_loss(seed):
    random = np.random.default_rng(seed)
    data = Comparisons(answers(likes("beta"), careless, cases=4, seed=seed))
    utilities, trust = random.normal(0, 2, data.rows), random.random(len(data.choices))
    measured = approx_fprime(utilities, lambda point: data.surprise(point, trust)[0].sum())
    assert data.surprise(utilities, trust)[1] == pytest.approx(measured, abs=1e-5)


def test_one_answer_that_defies_a_sure_fit_is_taken_for_a_slip():
    data = Comparisons([choice([option("a", rank=1), option("b")])])
    losses, slopes = data.surprise(np.array([0.0, 20, 0, 0]), np.ones(1))
    assert losses == pytest.approx([-np.log(SLIPS / 2)]) and np.abs(slopes).max() < 1e-6


def test_no_gain_is_claimed_where_the_fit_predicts_better_but_the_reward_orders_alike():
    """Raters who like a fault teach the fit to ignore it, but no fault may cost less than in the prior."""
    slate = [option("Right effusion.", rank=1), option("Left effusion.", rank=2)]
    choices = [choice(slate, case, reference="Left effusion.") for case in range(60)]
    learned = learn(PRIOR, choices)
    assert {row.accuracy for row in report_on(learned).accuracy if row.reward != "thesis"} == {0}
    assert learned.beats_prior is False


def test_a_liking_for_length_does_not_enter_the_reward():
    learned = learn(PRIOR, answers(*[lambda words, scores, sketch: 6 * np.log2(1 + len(words))] * 2))
    assert not learned.reward.taste.effects


def test_a_patients_own_answers_do_not_predict_each_other():
    """Three raters share a whim for each case, which a split by answer would learn."""
    first = answers(careless, cases=40)
    same = [one.model_copy(update={"rater_id": rater}) for one in first for rater in range(3)]
    assert not learn(PRIOR, same).beats_prior


@pytest.mark.parametrize("other", [careless, likes("beta", -4)])
def test_a_rater_whom_the_others_contradict_loses_weight(other):
    raters = rater_reliability(answers(*[likes("beta", 8)] * 3, other, cases=150))
    assert raters[3].weight < 0.4 < 0.7 < min(rater.weight for rater in raters[:3])


def test_planted_checks_tell_two_raters_apart_who_share_no_case():
    slate = [option("a", rank=1), option("b")]
    choices = [choice(slate, case, 0, check_passed=True) for case in range(20)]
    choices += [choice(slate, 20 + case, 1, check_passed=case % 2 == 0) for case in range(20)]
    careful, random = rater_reliability(choices)
    assert (careful.agreement, random.checks, random.checks_passed) == (None, 20, 10)
    assert careful.weight > 0.9 > 0.3 > random.weight


def test_one_busy_unreliable_rater_does_not_steer_the_taste():
    choices = answers(*[likes("beta", 8)] * 3, likes("beta", -8), cases=30)
    alone = answers(likes("beta", -8), cases=200, seed=1)[30:]
    learned = learn(PRIOR, choices + [one.model_copy(update={"rater_id": 3}) for one in alone])
    assert learned.reward.taste.effects["beta"] > 0


def test_ties_share_a_win_and_unranked_captions_have_no_order():
    tied = choice([option(rank=1), option(rank=2), option(rank=1), option(rank=2)])
    assert tied.contests() == [([0, 1, 2, 3], [0, 2]), ([1, 3], [1, 3])]
    assert choice([option(), option(rank=1), option()]).contests() == [([0, 1, 2], [1])]


def test_marked_errors_order_by_significance_what_the_ranking_leaves_level():
    answer = choice([option(significant=1), option(minor=3), option(rank=1, minor=5)])
    assert set(answer.ordered_pairs()) == {(2, 0), (2, 1), (1, 0)}
    assert answer.rejected() == [0]


def test_rejecting_every_caption_teaches_too():
    choices = [
        choice(
            [option(rank=1 if rouge1 > 0.5 else None, rouge1=rouge1, alignscore=alignscore)],
            all_unacceptable=rouge1 <= 0.5,
        )
        for rouge1, alignscore in np.random.default_rng(0).random((60, 2))
    ]
    assert ratio(choices) > 3


def test_a_score_that_one_caption_lacks_favours_neither():
    slate = [option("a", rank=1, rouge1=0.5, alignscore=0.9), option("b", rouge1=0.5)]
    assert ratio([choice(slate, case) for case in range(50)]) == pytest.approx(1, abs=1e-3)


def test_cases_without_a_reference_leave_the_other_weights_alone_and_share_the_taste():
    reward = learn(PRIOR, answers(likes("beta"), reference=None)).reward
    assert reward.weights["rouge1"] == pytest.approx(reward.weights["alignscore"])
    assert reward.taste.effects["beta"] > 0.1


def test_the_saved_reward_is_the_one_that_was_validated():
    choices = answers(lambda words, scores, sketch: 3 * scores["rouge1"] + 3 * ("eta" in words), cases=30)
    data, table = Comparisons(choices), weight_table(PRIOR)
    found = fit(data, table, np.ones(30), sparsity=0.5)
    reward = found.reward(data, PRIOR)
    tastes = [reward.taste.value(one.text, ()) for answer in choices for one in answer.options]
    saved = np.tensordot(data.features, weight_table(reward))[:-2] + tastes
    assert saved == pytest.approx(found.rewards(data, table)[:-2])
