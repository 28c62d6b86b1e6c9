"""The browser draws the first card while the server works on the others."""

import threading

import pytest
from whyboard import explain
from whyboard.components.compute.cards import ContentCache
from whyboard.components.compute.task import Task
from whyboard.components.pages.board import BoardPage
from whyboard.components.server import replies
from whyboard.components.state.view import read_address


def test_an_edits_first_card_is_sent_while_the_others_run_and_only_once(visit, monkeypatch):
    visitor, go, run = (
        visit("?models=glm&methods=break_down,neighbours"),
        threading.Event(),
        Task.run,
    )
    visitor.settle()

    def held(task, workspace):
        assert task.call.function is not explain.neighbours or go.wait(60)
        return run(task, workspace)

    monkeypatch.setattr(Task, "run", held)
    monkeypatch.setattr(replies, "GATHER", 60)
    monkeypatch.setattr(replies, "LONGEST_GATHER", 60)
    monkeypatch.setattr(replies, "WORTH_A_REQUEST", 0)
    first = visitor.ask(("field:1", 41.125))
    go.set()
    assert first["pending"]
    assert [card["state"] for card in first["cards"].values()] == ["ready", "pending"]
    second = visitor.ask()
    assert not second["pending"]
    assert [key for key, card in second["cards"].items() if "chart" in card] == ["neighbours"]


@pytest.mark.parametrize(
    ("methods", "finished", "first"),
    [
        ("break_down,neighbours,ale", "", "break_down"),
        ("break_down,neighbours,ale", "break_down", "break_down,neighbours"),
        ("partial_dependence,neighbours,ale", "", "partial_dependence,ale"),
        ("neighbours,partial_dependence,ale", "ale", "neighbours,partial_dependence,ale"),
        ("break_down,ceteris_paribus,ale", "ale", "ceteris_paribus,ale"),
        ("break_down,ceteris_paribus,ale", "", "break_down"),
        ("importance,performance&versus=class=1st", "", "importance&versus=class=1st"),
    ],
)
def test_cards_that_share_an_axis_are_never_drawn_apart(registry, methods, finished, first):
    def page(methods):
        view, _ = read_address(f"?models=glm&methods={methods}", registry, registry.observations)
        return BoardPage(view, ContentCache())

    unfinished = set(page(methods).tasks()) - set(page(finished).tasks() if finished else ())
    assert set(page(methods).first_tasks(unfinished)) == set(page(first).tasks())
