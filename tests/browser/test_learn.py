import pytest
from playwright.sync_api import expect
from whyboard.components.lessons import LESSONS


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_each_slider_moves_its_sentence_and_the_link_opens_the_board(screen, lesson):
    page = screen.open("?example=boston&page=learn").page
    page.get_by_role("navigation", name="Lessons").get_by_text(lesson.title).click()
    expect(page.get_by_role("heading", name=lesson.title)).to_be_visible()
    expect(page.locator("mjx-container[display] svg")).to_be_visible()
    screen.settle()
    assert page.locator("[data-figure][data-state=ready] .main-svg").count() >= 2
    assert page.get_by_role("slider").count()
    for experiment in page.locator(".experiment").all():
        for slider in experiment.get_by_role("slider").all():
            for key in "Home", "End":
                before = experiment.locator(".sentence").inner_text()
                with screen.changing():
                    slider.press(key)
                expect(experiment.locator(".sentence")).not_to_have_text(before)
    with screen.changing():
        page.locator("a.onwards").click()
    assert screen.parameter("example") == "titanic"
    assert set(screen.states().values()) == {"ready"}
    expect(page.locator(".notice")).to_have_count(0)


def test_the_games_scores_can_be_edited(screen):
    page = screen.open("?lesson=shapley").page
    with screen.changing():
        page.get_by_label("A + B + C").fill("120")
    expect(page.locator(".sentence").first).to_contain_text("A gets 50, B gets 45 and C gets 25")


def test_swapping_the_order_changes_the_credit(screen):
    page = screen.open("?lesson=break_down&learn.steps=2").page
    expect(page.locator(".sentence")).to_contain_text("In this order x₁ gets")
    with screen.changing():
        page.get_by_text("x₂ first").click()
    expect(page.locator(".sentence")).to_contain_text("In this order x₂ gets")
    with screen.changing():
        page.get_by_role("button", name="Next lesson").click()
    assert (screen.parameter("lesson"), screen.parameter("learn.steps")) == ("shapley", None)


def test_each_lesson_shows_only_its_own_formulas(screens):
    def formulas(page):
        page.wait_for_selector("mjx-container[display] svg")
        script = (
            "all => all.map(one => [...one.querySelectorAll('[data-c]')].map(c => c.dataset.c))"
        )
        return page.locator("mjx-container").evaluate_all(script)

    walking, fresh = screens().open("?page=learn"), screens()
    for place, key in enumerate(LESSONS):
        if place:
            with walking.changing() as page:
                page.get_by_role("button", name="Next lesson").click()
        expected = formulas(fresh.open(f"?lesson={key}").page)
        assert formulas(walking.page) == expected, key
