"""The settings that serve every card, from the action to the address and the store."""

import pytest
from awkward import MARKUP
from hypothesis import given
from hypothesis import strategies as st
from whyboard.components.state.actions import apply
from whyboard.components.state.cohort_picks import picks, toggled
from whyboard.components.state.view import read_address
from whyboard.explain import InputError


@pytest.fixture(scope="module")
def after(workspaces):
    def after(*actions, address=""):
        view, _ = read_address(address, workspaces)
        for action in actions:
            view, problems = read_address(apply(view, *action).address, workspaces)
            assert problems == []
        return view

    return after


@given(st.integers(0, 10_000))
def test_a_threshold_is_the_chance_that_was_typed(after, hundredths):
    typed = f"{hundredths / 100:g}"
    view = after(("threshold", {"text": f"{typed} %", "decimal": ".", "percent": True}))
    assert view.threshold == float(f"{hundredths}e-4")
    assert view.address.endswith(f"&threshold={typed}")


@pytest.mark.parametrize("text", ["101", "-1", "1/2", "nan", "high"])
def test_anything_else_gets_a_message(after, workspaces, text):
    with pytest.raises(InputError, match="from 0 to 100"):
        after(("threshold", {"text": text, "decimal": ".", "percent": True}))
    view, [problem] = read_address(f"?threshold={text}", workspaces)
    assert view.threshold is None
    assert "from 0 to 100" in problem


def test_the_other_class_keeps_the_same_decisions(after):
    assert after(("threshold", 30), ("class", "no")).threshold == 0.7
    assert after(("threshold", 30), ("class", "A"), address="?example=wine").threshold is None
    assert after(("threshold", 30), ("threshold", None)).address == after().address


def test_an_example_s_wanted_outcome_can_be_changed_and_removed(after):
    assert after().wanted == "yes"
    assert after(("wanted", "no")).wanted == "no"
    assert after(("wanted", "")).wanted is None
    assert after(("sensitive", [])).sensitive == ()
    assert after(("wanted", "lower"), address="?example=boston").wanted == "lower"


def test_a_variable_is_in_one_group_at_most(after):
    made = [("members:0", ["sibsp", "parch"]), ("group-name:0", MARKUP[:40])]
    assert after(*made).groups == {MARKUP[:40]: ("sibsp", "parch")}
    moved = after(*made, ("members:1", ["parch", "age"]))
    assert moved.groups == {MARKUP[:40]: ("sibsp",), "Group 2": ("parch", "age")}
    assert after(*made, ("members:0", [])).address == after().address
    with pytest.raises(InputError, match="name of a variable"):
        after(*made, ("group-name:0", "age"))


@pytest.mark.parametrize(
    "part", ["groups=[1]", 'groups={"A":["nope"]}', "weights=nope", "wanted=maybe", "table=nope"]
)
def test_a_setting_that_does_not_fit_is_named_and_passed_over(after, workspaces, part):
    view, problems = read_address(f"?{part}", workspaces)
    assert len(problems) == 1
    assert view.address == after().address


@pytest.mark.parametrize("key", ["titanic", "loans", "boston", "wine", "awkward", "mixed"])
def test_every_pick_is_a_condition_that_a_second_click_takes_back(workspaces, key):
    workspace = workspaces[key]
    ex = workspace.models[workspace.opening_models[0]].explainer()
    for _, choices in picks(workspace):
        for pick in choices:
            text = toggled("", term := pick.column, pick.sign, pick.value)
            assert toggled(text, term, pick.sign, pick.value) == ""
            assert len(ex.matching(text)) > 0 or term in ("decision", "correct")


def test_picked_levels_add_up(titanic):
    text = toggled(toggled("age>30", "class", "=", "1st"), "class", "=", "deck crew")
    rows = titanic.rows
    expected = rows.index[(rows.age > 30) & rows["class"].isin(["1st", "deck crew"])]
    assert rows.index[titanic.explainer("glm").matching(text)].tolist() == expected.tolist()


def test_a_proposal_keeps_the_name_of_a_group_that_the_user_made(after):
    made = [("members:0", ["sibsp", "parch"]), ("group-name:0", "Family")]
    proposed = {"Parents and siblings": ["parch", "sibsp"], "Ticket": ["class", "embarked"]}
    assert list(after(*made, ("groups", proposed)).groups) == ["Family", "Ticket"]
