"""No label is clipped or overlaps another, and the page never scrolls sideways."""

import pytest
from driving import FAULTS
from whyboard.components.lessons import LESSONS

SIZES = [(1440, 900), (1280, 720), (390, 844)]
SIX_MODELS = "models=glm,gam,cart,rf,gbm,svm"
DEEP = "methods=break_down,lime,shapley_values,partial_dependence,performance"
VIEWS = [
    "",
    "observations=Kate,Leonardo&variable=class&shapley.boxes=on",
    f"observations=Kate,Leonardo&{SIX_MODELS}&variable=sibsp",
    "example=boston&models=rf,xgboost,linear&variable=tax&partial_dependence.curves=30",
    "example=awkward&observations=1,2&variable=value",
    "example=awkward&variable=day",
    "example=awkward&variable=id",
    f"methods=lime,oscillations,importance,profiles,performance,local_dependence&{SIX_MODELS}",
    f"{DEEP}&variable=class&shapley_values.view=dependence&partial_dependence.view=surface"
    "&performance.view=confusion&lime.view=step&break_down.view=pairs&break_down.preference=10",
    f"{DEEP}&example=awkward&variable=value&shapley_values.view=swarm&break_down.view=alone"
    "&partial_dependence.view=groups&performance.view=residuals_against",
    "example=wine&methods=partial_dependence,performance,lime&partial_dependence.view=pairs"
    "&performance.view=roc",
    "example=loans&models=rf,glm,gbm&methods=counterfactuals,compare&counterfactuals.target=90",
    f"observations=Kate,Leonardo&{SIX_MODELS}&methods=counterfactuals,compare",
    "example=awkward&observations=1,2&methods=counterfactuals,compare",
    "example=loans&methods=compare,shapley&compare.view=observations&present=1",
    *(f"lesson={key}" for key in LESSONS),
]


@pytest.mark.parametrize("view", VIEWS)
def test_labels_fit(screens, view):
    screen = screens(color_scheme="dark" if VIEWS.index(view) % 2 else "light").open(f"?{view}")
    faults = {}
    for width, height in SIZES:
        screen.page.set_viewport_size({"width": width, "height": height})
        screen.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        faults[width] = screen.settle().page.evaluate(FAULTS)
    assert faults == {width: [] for width, _ in SIZES}


def test_the_check_notices_labels_that_do_not_fit(screen):
    page = screen.open("?methods=shapley").page
    page.add_style_tag(content=".main-svg text { font-size: 40px !important }")
    faults = " ".join(page.evaluate(FAULTS))
    assert "clipped" in faults
    assert "overlaps" in faults


def test_labels_fit_in_a_wider_font_than_the_server_reckons_with(screen):
    def widen(route):
        reply = route.fetch()
        route.fulfill(
            response=reply, body=reply.text().replace('"-apple-system', '"monospace, -apple-system')
        )

    screen.page.route("**/_dash-layout", widen)
    screen.open("?methods=shapley,ceteris_paribus&variable=class")
    assert "monospace" in screen.card("shapley").locator(".ytick text").first.get_attribute("style")
    assert screen.page.evaluate(FAULTS) == []
