"""Suggestions, the report and presentations."""

import re

import awkward
import pytest
from driving import FAULTS
from playwright.sync_api import expect


def test_a_suggestion_is_limited_and_then_applied_with_one_click(screen):
    page = screen.open("?example=loans&models=rf&methods=counterfactuals").page
    card = screen.card("counterfactuals")
    expect(card.locator(".sentence")).to_contain_text("if Duration were")
    assert card.inner_text().count("cause and effect") == 1
    card.get_by_role("button", name="What may change…").click()
    with screen.changing():
        page.locator(".limit", has_text="Duration").get_by_text("Only up").click()
    with screen.changing():
        page.keyboard.press("Escape")
    expect(card.locator(".sentence")).not_to_contain_text("if Duration were")
    promised = re.search(r"to (\d+%)", card.locator(".sentence").inner_text())[1]
    with screen.changing():
        card.get_by_role("button", name="Apply A").click()
    expect(page.locator(".prediction")).to_contain_text(f"editedrf {promised}")
    with screen.changing():
        page.get_by_role("button", name="Reset").click()
    with screen.changing():
        card.get_by_label("Target (%)").fill("100")
    expect(card.locator(".sentence")).to_contain_text("found no allowed change")


@pytest.mark.parametrize(
    "view",
    [
        "example=loans&methods=counterfactuals,shapley,compare,ale",
        "example=awkward",
        "example=titanic&observations=Leonardo&models=glm,rf,gam,cart&methods=shapley"
        '&sensitive=gender,age,class,sibsp,parch&edits={"Leonardo":{"age":30,"parch":1}}',
        "example=boston&methods=shapley_values,neighbours,partial_dependence,performance"
        "&shapley_values.view=swarm&partial_dependence.view=surface"
        "&performance.view=residuals_against",
    ],
)
def test_the_report_opens_offline_and_prints_its_summary_on_one_page(screens, tmp_path, view):
    board = screens().open(f"?{view}")
    with board.page.expect_download() as download:
        board.page.get_by_role("button", name="Report").click()
    download.value.save_as(tmp_path / "report.html")
    page = screens(tmp_path.as_uri(), offline=True).page
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(len(board.states()))
    page.emulate_media(media="print")
    assert page.evaluate(FAULTS) == []
    assert (awkward.MARKUP in page.inner_text("main")) == ("awkward" in view)
    page.add_style_tag(content=".page:not(.summary) { display: none }")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


def test_a_presentation_steps_through_the_cards_and_each_fits_a_projector(screens):
    screen = screens(viewport={"width": 1280, "height": 720}).open("?example=loans")
    page, methods = screen.page, list(screen.states())
    with screen.changing():
        page.get_by_role("button", name="Present").click()
    for place, method in enumerate(methods):
        if place:
            with screen.changing():
                page.keyboard.press("ArrowRight")
        assert screen.states() == {method: "ready"}
        expect(screen.card(method).locator(".sentence")).to_be_in_viewport(ratio=1)
        assert page.evaluate(FAULTS) == []
    expect(page.locator("aside")).to_be_hidden()
    with screen.changing():
        page.keyboard.press("ArrowLeft")
    page.reload()
    assert screen.settle().states() == {methods[-2]: "ready"}
    with screen.changing():
        page.keyboard.press("Escape")
    assert list(screen.states()) == methods


def test_a_slide_switches_views_and_follows_the_size_of_the_screen(screen):
    address = "?example=loans&observations=Anna,Jonas&models=glm&methods=break_down&present=1"
    page = screen.open(address).page
    for act, view in [
        (lambda: page.keyboard.press("ArrowUp"), "alone"),
        (page.get_by_role("button", name="With pairs").click, "pairs"),
        (lambda: page.keyboard.press("ArrowDown"), "alone"),
    ]:
        with screen.changing():
            act()
        assert screen.parameter("break_down.view") == view
    for height in 1080, 640:
        page.set_viewport_size({"width": 1280, "height": height})
        page.wait_for_function(
            """height => document.documentElement.scrollHeight === height
                && document.querySelector('.footer').getBoundingClientRect().top > height - 70""",
            arg=height,
        )


def test_the_menu_shows_the_python_and_copies_it(screens):
    screen = screens(permissions=["clipboard-read", "clipboard-write"]).open("?methods=ale")
    screen.menu("ale").get_by_text("Show the Python").click()
    screen.page.get_by_role("button", name="Copy").click()
    expect(screen.page.get_by_role("button", name="Copied")).to_be_visible()
    assert "explain.ale(ex, variable='age')" in screen.page.evaluate(
        "navigator.clipboard.readText()"
    )


@pytest.mark.parametrize(
    ("view", "control"),
    [
        ("example=loans&models=rf,glm", ".buttons button"),
        ("example=loans&models=glm&wanted=", ".buttons button"),
        ("example=loans&models=glm&wanted=", ".trace:nth-child(5) .point"),
    ],
)
def test_a_double_click_applies_one_suggestion(screen, view, control):
    """The second click comes once the card has changed, on whatever is then in first place."""
    page = screen.open(f"?{view}&methods=counterfactuals").page

    def click(count):
        box = screen.card("counterfactuals").locator(control).first.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
        if "point" in control:
            page.wait_for_selector(".plot.clickable")
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)

    with screen.changing():
        click(1)
    applied = screen.parameter("edits")
    click(2)
    with screen.changing():
        page.get_by_role("button", name="Present").click()
    assert screen.parameter("edits") == applied
