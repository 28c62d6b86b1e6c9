"""Deciding and comparing, in one tab."""

from driving import FAULTS
from playwright.sync_api import expect


def test_a_threshold_turns_the_decision_and_one_click_returns(screen):
    page = screen.open("?example=loans&models=glm&methods=break_down,ceteris_paribus").page
    decision, field = page.locator(".number.decision"), page.get_by_label("Threshold (%)")
    expect(decision).to_have_text("decision a bad credit rating")
    expect(field).to_have_attribute("placeholder", "50")
    with screen.changing():
        field.fill("12,5")
    expect(decision).to_have_text("decision a good credit rating")
    expect(screen.card("ceteris_paribus").locator(".ytick", has_text="12.5%")).to_be_visible()
    assert page.evaluate(FAULTS) == []
    with screen.changing():
        page.get_by_role("button", name="Use the model’s own").click()
    expect(decision).to_have_text("decision a bad credit rating")
    expect(field).to_have_value("")


def test_a_cohort_is_picked_saved_and_set_beside_another(screen):
    page = screen.open("?example=titanic&models=glm&methods=partial_dependence,shapley").page
    classes = page.get_by_role("group", name="Class", exact=True)
    page.get_by_role("button", name="all 2,195 rows").click()
    classes.get_by_role("button", name="1st").click()
    expect(page.locator(".cohort-status")).to_contain_text("324 of 2,195 rows")
    page.get_by_role("dialog").get_by_label("Name").fill("<b>First</b>")
    page.get_by_role("button", name="Save the cohort").click()
    page.get_by_role("button", name="Compare with these").click()
    expect(screen.card("shapley").locator(".footer")).to_contain_text("<b>First</b>")
    page.get_by_role("button", name="<b>First</b> (324 rows)").click()
    page.get_by_label("Conditions").fill("class=3rd")
    expect(page.locator(".cohort-status")).to_contain_text("705 of")
    page.get_by_role("button", name="Show side by side").click()
    expect(screen.card("partial_dependence-versus")).to_contain_text("class=3rd")
    screen.settle()
    left, right = (
        screen.card(f"partial_dependence{end}").bounding_box() for end in ("", "-versus")
    )
    assert (left["y"], left["width"]) == (right["y"], right["width"])
    assert page.evaluate(FAULTS) == []


def test_a_group_is_made_on_the_page(screen):
    page = screen.open("?example=titanic&models=glm&methods=shapley").page
    page.get_by_role("button", name="Groups…").click()
    page.get_by_role("combobox", name="Variables of group 1").click()
    page.get_by_role("option", name="Siblings").click()
    page.get_by_role("option", name="Parents").click()
    page.get_by_label("Name of group 1").fill("Family")
    expect(screen.card("shapley").locator(".ytick", has_text="Family")).to_be_visible()
    assert screen.parameter("groups") == '{"Family":["sibsp","parch"]}'
