"""No label is clipped or overlaps another, and the page never scrolls sideways."""

import pytest

FAULTS = """() => {
  const faults = [];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const card of document.querySelectorAll("[data-method]")) {
    const name = card.dataset.method;
    if (card.scrollWidth > card.clientWidth) faults.push(`${name} overflows`);
    const frame = card.querySelector(".chart").getBoundingClientRect();
    const labels = [...card.querySelectorAll(".main-svg text")]
      .filter((text) => text.textContent.trim())
      .map((text) => ({ text: text.textContent, box: text.getBoundingClientRect() }));
    if (!labels.length) faults.push(`${name} has no labels`);
    labels.forEach(({ text, box }, i) => {
      const out = Math.max(frame.left - box.left, box.right - frame.right,
                           frame.top - box.top, box.bottom - frame.bottom);
      if (out > 1.5) faults.push(`${name}: "${text}" is clipped by ${out}`);
      for (const other of labels.slice(i + 1)) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        // A line's box is a little taller than its letters.
        if (across > 1 && down > 3) faults.push(`${name}: "${text}" overlaps "${other.text}"`);
      }
    });
  }
  return faults;
}"""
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
