import json

import pytest
from sqlalchemy import select, update

from db.answers import answers
from db.candidates import candidates
from dxreview.errors import InputError
from dxreview.review.answers import AlreadyAnswered
from dxreview.review.export import write_export
from tests.review.cases import add_cases, configure, made_up_scores
from tests.review.raters import Tab, judgements, texts


@pytest.fixture
def tab(workspace):
    add_cases(workspace, 1)
    configure(workspace, blind_share=0)
    return Tab(workspace, "Dr Example")


def stored(workspace):
    with workspace.db.read() as connection:
        return connection.execute(select(answers.c.revision, answers.c.kind)).all()


def test_a_retry_or_a_second_tab_stores_one_answer(workspace, tab):
    [case] = tab.line()
    assert tab.answer(case, id="the-same-id") == tab.answer(case, id="the-same-id") == tab.answer(case)
    with pytest.raises(AlreadyAnswered):
        tab.answer(case, "all_unacceptable")
    assert stored(workspace) == [(1, "ranking")]


def test_undo_withdraws_the_answer_and_keeps_its_work_and_its_record(workspace, tab):
    [case] = tab.line()
    tab.answer(case, correction="Better.")
    tab.answer(case, "undo", revision=2)
    assert judgements(workspace) == []
    [again] = tab.line()
    assert (texts(again), again["draft"]["correction"]) == (texts(case), "Better.")
    tab.answer(again, ranks=[5, 2, 2])
    assert stored(workspace) == [(1, "ranking"), (2, "undo"), (3, "ranking")]
    assert [caption.rank for caption in judgements(workspace)[0].captions] == [2, 1, 1]


def test_a_draft_is_no_answer_and_cannot_follow_one(workspace, tab):
    [case] = tab.line()
    tab.draft(case, ranks=[None, 1, None], choosing="rank")
    assert (tab.line()[0]["draft"]["ranks"], stored(workspace)) == ([None, 1, None], [])
    tab.answer(case)
    tab.draft(case, correction="Late.")
    assert tab.line() == []


def test_nobody_can_touch_another_raters_case(workspace, tab):
    [case] = tab.line()
    other = Tab(workspace, "other")
    for act in (other.answer, other.draft, other.reference):
        with pytest.raises(InputError, match="not in your queue"):
            act(case)


MARK = {"caption": 0, "type": "false_finding", "significant": True}


@pytest.mark.parametrize(
    "fields",
    [
        {"ranks": [1, 2]},
        {"ranks": [None] * 3},
        {"revision": 0},
        {"marks": [MARK]},
        {"marks": [MARK | {"caption": 4, "type": "missed_finding"}]},
        {"marks": [MARK | {"start": 1, "end": 8, "quote": "Frontal"}]},
        {"marks": [MARK | {"type": "missed_finding", "start": 900, "end": 901}]},
    ],
)
def test_an_answer_that_does_not_fit_its_case_is_refused(workspace, tab, fields):
    with pytest.raises(InputError):
        tab.answer(tab.line()[0], **fields)
    assert stored(workspace) == []


def test_hints_stay_as_they_were_shown_when_a_caption_is_scored_again(workspace, tab, tmp_path):
    [case] = tab.line()
    with workspace.db.write() as connection:
        connection.execute(update(candidates).values(assessment=made_up_scores(99)))
    tab.answer(tab.line()[0])
    write_export(workspace, tmp_path / "answers.jsonl", "jsonl")
    captions = json.loads((tmp_path / "answers.jsonl").read_bytes())["captions"]
    assert [one["shown"]["scores"] for one in captions] == [one["scores"] for one in case["captions"]]
    newcomer = Tab(workspace, "b").line()[0]["captions"][0]["scores"]["rouge1"]["value"]
    assert (
        captions[0]["scores"]["rouge1"]["value"]
        == newcomer
        != captions[0]["shown"]["scores"]["rouge1"]["value"]
    )
