from dataclasses import replace

import pytest
from awkward import MARKUP
from hypothesis import given
from hypothesis import strategies as st
from whyboard.components.formatting import url_lists
from whyboard.components.state.actions import MISSING, apply
from whyboard.components.state.view import read_address
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.explain import InputError

AGE = "field:1"


@pytest.fixture
def after(workspaces):
    def after(*actions, address=""):
        view, _ = read_address(address, workspaces)
        for action in actions:
            view = apply(view, *action)
        return view

    return after


def test_the_board_opens_on_kate_two_models_and_six_cards(after):
    view = after()
    assert (view.observations, view.models, view.variable) == (("Kate",), ("glm", "rf"), "age")
    assert len(view.methods) == 6
    assert after(address="?example=boston").observation("Row 11").row == 10


def test_the_documented_address_reads_and_writes_unchanged(after):
    address = (
        "?example=titanic&observations=Kate,Leonardo&models=glm,rf&variable=age"
        "&methods=break_down,shapley"
    )
    assert after(address=address).address == address
    assert after(address=address.replace(",", "%2C")).address == address


@given(st.lists(st.text(min_size=1), unique=True))
def test_any_names_survive_a_list(names):
    assert url_lists.split(url_lists.join(names)) == tuple(names)


def test_awkward_names_and_edits_survive_the_address(after, workspaces):
    view = after(
        ("variable", MARKUP),
        ("field:0", MISSING),
        ("field:3", "2021-03-04"),
        ("option:break_down:order", [MARKUP, "x"]),
        address="?example=awkward",
    )
    assert read_address(view.address, workspaces) == (view, [])
    assert view.option_values("break_down")["order"] == (MARKUP, "x")


def test_what_an_address_gets_wrong_is_named_and_the_rest_kept(workspaces):
    address = "?models=svm,oracle&observations=Row 9999,7&variable=hat&edits=[&ale.bins=nan"
    view, problems = read_address(address, workspaces)
    assert (view.models, view.observations, view.variable) == (("svm",), ("Row 7",), "age")
    assert view.option_values("ale")["bins"] == 20
    assert all(word in " ".join(problems) for word in ("oracle", "Row 9999", "hat", "damaged"))


def test_a_third_observation_takes_the_place_of_the_oldest(after):
    view = after(
        ("row", 4),
        ("observations", ["Row 5", "Kate"]),
        ("observations", ["Row 5", "Kate", "Leonardo"]),
    )
    assert (view.observations, view.editing) == (("Kate", "Leonardo"), "Leonardo")


def test_the_last_observation_and_model_stay_on(after):
    assert after(("observations", []), ("models", [])) == after()


def test_an_edit_belongs_to_one_observation_and_can_be_typed_back(after):
    view = after(("observations", ["Kate", "Leonardo"]), (AGE, 60))
    assert [view.observation(name).typed["age"] for name in view.observations] == [17, 60]
    assert view.observation("Leonardo").title == "Leonardo (edited)"
    assert apply(view, AGE, 20).edits == {}


@pytest.mark.parametrize("empty", ["", None, MISSING])
def test_an_empty_field_is_an_error_and_cannot_be_saved(after, empty):
    view = after((AGE, empty))
    assert view.observation("Kate").errors == {"age": "Age is empty. Give it a value."}
    with pytest.raises(InputError, match="Age is empty"):
        apply(view, "save", "Rose")


def test_a_saved_observation_travels_in_the_link_and_leaves_the_original(
    after, workspaces, tmp_path
):
    view = after((AGE, 84), ("save", " Rose,  old "))
    assert view.observations == ("Rose, old",)
    assert view.observation("Kate").typed["age"] == 17
    another = WorkspaceRegistry([], tmp_path).observations
    assert another.adopt({"version": 1, "workspaces": {"titanic": {"Rose, old": {"age": 1}}}})
    for file in None, another:
        elsewhere, _ = read_address(view.address, workspaces, file)
        assert elsewhere.observation("Rose, old").typed == view.saved["Rose, old"]


@pytest.mark.parametrize("name", ["Leonardo", "Row 3", "12", "Rose", "", "x" * 41])
def test_saving_never_overwrites_another_observation(after, name):
    with pytest.raises(InputError, match="Not saved"):
        apply(replace(after(), saved={"Rose": {}}), "save", name)


def test_a_new_observation_starts_from_typical_values(after):
    assert after(("new", None)).observation("New 1").typed == {
        "gender": "male",
        "age": 29,
        "class": "3rd",
        "sibsp": 0,
        "parch": 0,
        "embarked": "Southampton",
    }
