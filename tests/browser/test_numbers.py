"""Every number field gives the number meant, or a message."""

import json

import pytest
from playwright.sync_api import expect


def enter(screen, field, text, paste=False):
    field.select_text()
    with screen.changing() as page:
        (page.keyboard.insert_text if paste else page.keyboard.type)(text)
    expect(field).to_have_value(text)


@pytest.mark.parametrize("locale", ["en-US", "de-DE"])
def test_an_observations_field(screens, locale):
    screen = screens(locale=locale).open("?example=loans&models=glm&methods=ceteris_paribus")
    field, fields = (
        screen.page.get_by_role("textbox", name="Amount"),
        screen.page.locator(".fields"),
    )
    grouped = 12749 if locale == "en-US" else "Amount may mean 12749 or 12.749"
    cases = {"12,749": grouped, "1e3": 1000, "1/2": "not “1/2”", "−3": -3, "2,5": 2.5}
    for paste in False, True:
        for text, meant in cases.items():
            enter(screen, field, text, paste)
            if isinstance(meant, str):
                expect(fields).to_contain_text(meant)
                expect(screen.page.locator(".prediction")).not_to_contain_text("%")
            else:
                assert json.loads(screen.parameter("edits")) == {"Anna": {"credit_amount": meant}}
    enter(screen, field, "1000", paste=True)
    with screen.changing():
        field.press("ArrowUp")
    expect(field).to_have_value("1100")
    assert json.loads(screen.parameter("edits")) == {"Anna": {"credit_amount": 1100}}
    enter(screen, field, "33,5", paste=True)
    with screen.changing():
        field.press("ArrowUp")
    expect(field).to_have_value("133.5")


def test_options_targets_limits_and_lessons(screen):
    page = screen.open("?example=loans&models=glm&methods=neighbours,counterfactuals").page
    menu = screen.menu("neighbours")
    for text, said in [("1/2", "25 is used"), ("1e3", "100 is used"), ("7.4", "whole number")]:
        enter(screen, menu.get_by_label("Neighbours"), text)
        expect(menu).to_contain_text(said)
    enter(screen, menu.get_by_label("Neighbours"), "1e1")
    expect(menu).not_to_contain_text("is used")
    expect(screen.card("neighbours")).to_contain_text("the 10 rows")
    page.keyboard.press("Escape")

    card = screen.card("counterfactuals")
    enter(screen, card.get_by_label("Target (%)"), "120", paste=True)
    expect(card).to_contain_text("from 0 to 100")
    enter(screen, card.get_by_label("Target (%)"), "62,5 %", paste=True)
    assert screen.parameter("counterfactuals.target") == "62.5"
    card.get_by_role("button", name="What may change…").click()
    limit = page.locator(".limit", has_text="Amount")
    with screen.changing():
        limit.get_by_text("Range").click()
    enter(screen, limit.get_by_label("Amount to"), "1/2", paste=True)
    expect(limit).to_contain_text("not “1/2”")
    enter(screen, limit.get_by_label("Amount to"), "12,749", paste=True)
    assert json.loads(screen.parameter("counterfactuals.limits"))["credit_amount"] == [None, 12749]
    with screen.changing():
        page.keyboard.press("Escape")

    for name in "Learn", "Next lesson", "Next lesson":
        with screen.changing():
            page.get_by_role("button", name=name).click()
    enter(screen, page.get_by_label("A + B + C"), "1/2")
    expect(page.locator(".knobs").first).to_contain_text("Type a number")
    enter(screen, page.get_by_label("A + B + C"), "1.2e2")
    expect(page.locator(".sentence").first).to_contain_text("A gets 50, B gets 45 and C gets 25")
