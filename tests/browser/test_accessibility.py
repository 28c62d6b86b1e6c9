"""axe finds no serious violation on any kind of page, light or dark."""

import pytest
import tools
from whyboard.components.catalog import CARDS
from whyboard.components.lessons import LESSONS

SERIOUS = """async () => {
  await Promise.all(document.getAnimations().map((one) => one.finished.catch(() => {})));
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""
VIEWS = [
    f"observations=Kate,Leonardo&models=glm,gam,cart,rf,gbm,svm&methods={','.join(CARDS)}",
    "example=loans&methods=counterfactuals&dialog=limits",
    "methods=shapley&dialog=rows",
    "methods=performance&performance.view=threshold&models=glm&cohort=age>30&versus=all",
    "methods=&dialog=cohort&search=class=1st",
    'methods=&dialog=groups&groups={"Family":["sibsp","parch"]}',
    "methods=&dialog=decision",
    "methods=shapley&dialog=shapley",
    "methods=shapley&dialog=python-shapley",
    "example=wine&methods=shapley&models=none&observations=Row 1&present=1",
    "page=data",
    "page=learn",
    *(f"lesson={key}" for key in LESSONS),
]


def violations(page):
    page.add_script_tag(path=tools.AXE)
    return page.evaluate(SERIOUS)


@pytest.fixture(params=["light", "dark"])
def screen(screens, request):
    return screens(color_scheme=request.param)


def test_pages_and_dialogs(screen):
    found = {}
    for view in VIEWS:
        page = screen.open(f"?{view}").page
        if "dialog" in view:
            page.locator("#dialog-body *").first.wait_for()
        found[view] = violations(page)
    assert found == {view: [] for view in VIEWS}


def test_menus_messages_and_a_workspace(screen, files):
    page = screen.open("?methods=ale").page
    screen.menu("ale").wait_for()
    assert violations(page) == []
    page.keyboard.press("Escape")
    page.get_by_role("combobox", name="Data set").click()
    page.get_by_role("listbox").wait_for()
    assert violations(page) == []
    page.keyboard.press("Escape")
    page.set_input_files("#file", [files / n for n in ("people.csv", "bare.joblib", "sneaky.pkl")])
    page.wait_for_selector("#upload[data-busy=false]")
    page.get_by_label("Workspace name").wait_for()
    assert violations(screen.settle().page) == []


def test_the_report(screens, tmp_path):
    page = screens().open("?example=loans&methods=counterfactuals,shapley").page
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    download.value.save_as(tmp_path / "report.html")
    page = screens(tmp_path.as_uri(), bypass_csp=True).page
    page.goto((tmp_path / "report.html").as_uri())
    page.locator(".js-plotly-plot").first.wait_for()
    assert violations(page) == []


def test_the_check_notices_a_button_without_a_name(screens):
    page = screens().open("?methods=").page
    page.evaluate("document.body.append(document.createElement('button'))")
    assert [found.partition(":")[0] for found in violations(page)] == ["button-name"]
