"""The manual is true: its examples run, and its links, calls and flags exist."""

import ast
import inspect
import json
import re
import shlex
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from driving import WHYBOARD, process, running, serving
from manual import PAGES, ROOT, blocks
from owners import loans
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler
from tutorial import run_script
from visiting import Client
from whyboard import explain
from whyboard.components.catalog import CARDS
from whyboard.components.cli.arguments import PARSERS
from whyboard.components.workspaces.sources import from_example
from whyboard.explain.models.preparation.functions import FUNCTIONS
from whyboard.explain.models.worker.adapters import base as adapters

TEXT = "\n".join(page.read_text() for page in PAGES)
COMMANDS = [
    line
    for page in PAGES
    for block in blocks(page, "sh")
    for line in block.replace("\\\n", "").splitlines()
    if not line.startswith("make ") and "mine/" not in line
]


def states(client):
    return {card["state"] for card in client.settle()["cards"].values()}


def run_after_the_librarys_example(page):
    code = blocks("docs/library.md", "python") + blocks(f"docs/{page}.md", "python")
    exec("".join(code), names := {})
    return names


def test_the_librarys_example_runs():
    exec("".join(blocks("docs/library.md", "python")), names := {})
    assert names["result"].exact
    assert names["chart"].data


def test_the_examples_of_reports_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_after_the_librarys_example("reports")
    assert "Decision for Barrel 7" in (tmp_path / "report.html").read_text("utf-8")
    assert names["result"].table.rows.min() >= 5


@pytest.mark.parametrize(
    ("page", "name", "weigh"),
    [
        ("cohorts", "strong", lambda data, y: data.alcohol > 13),
        ("several-tables", "later", lambda data, y: data.index >= len(data) - 100),
        ("weights", "weighted", lambda data, y: np.where(y == 0, 2, 1)),
    ],
)
def test_an_example_compares_with_the_rows_that_it_says(page, name, weigh):
    names = run_after_the_librarys_example(page)
    data, (scaler, model) = names["data"], names["model"]
    chances = model.predict_proba(scaler.transform(data))[:, 0]
    expected = np.average(chances, weights=weigh(data, names["y"]))
    assert explain.shapley(names[name], names["wine"]).baseline == pytest.approx(expected)


def test_the_example_of_groups_joins_two_variables():
    names = run_after_the_librarys_example("groups")
    assert set(explain.shapley(names["grouped"], names["wine"]).table.variable) == {"Body", "hue"}


def test_the_example_of_ratios_multiplies_to_the_prediction():
    result = run_after_the_librarys_example("scales")["result"]
    assert result.baseline * result.table.contribution.prod() == pytest.approx(result.prediction)


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial's script ran, and its names after the review's example."""
    folder = tmp_path_factory.mktemp("tutorial")
    names = run_script(folder)
    exec("".join(blocks("docs/review.md", "python")), names)
    return folder, names


def run_after_the_review(page, tutorial):
    exec("".join(blocks(f"docs/{page}.md", "python")), names := dict(tutorial[1]))
    return names


def run_command_of(page, folder):
    [command] = blocks(f"docs/{page}.md", "sh")
    _, *words = shlex.split(command.replace("\\\n", ""))
    subprocess.run([*WHYBOARD[:3], *words], cwd=folder, check=True)
    return folder / words[-1]


def test_the_reviews_example_makes_every_check_that_the_page_lists(tutorial):
    review = tutorial[1]["review"]
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/review.md").read_text(), re.MULTILINE)
    assert sorted(review.checked) == sorted(listed)
    assert {"overfitting", "fairness"} <= set(review.table.check)


def test_the_example_of_weak_segments_finds_the_applicants_that_it_names(tutorial):
    names = run_after_the_review("weak-segments", tutorial)
    assert names["weak"].table.condition[0].startswith("checking_account=little")
    assert len(names["worst"].rows) == names["weak"].table.rows[0]


def test_the_example_of_fairness_splits_the_gap_between_two_ages(tutorial):
    names = run_after_the_review("fairness", tutorial)
    chances, age = names["ex"].predict(names["test"]), names["test"].age
    parts = names["proxies"].table.query("group == 'up to 25'")
    gap = chances[age <= 25].mean() - chances[age.between(31, 40)].mean()
    assert set(names["by_age"].confirmed.group) == {"up to 25"}
    assert parts.contribution.sum() == pytest.approx(gap)
    assert parts.variable[parts.contribution.idxmin()] == "checking_account"


def test_the_example_of_drift_blames_the_variable_that_it_changed(tutorial):
    moved = run_after_the_review("drift", tutorial)["moved"]
    assert [effect.name for effect in moved.having("matters")] == ["duration"]


def test_the_example_of_a_challenge_compares_the_two_models(tutorial):
    names = run_after_the_review("challenge", tutorial)
    right = [names[m].score(names["test"], names["test"].risk) for m in ("forest", "linear")]
    line = names["contest"].table.set_index("metric").loc["accuracy"]
    assert [line.value, line.other] == pytest.approx(right)


def test_both_examples_of_reasons_give_the_same_table(tutorial):
    table = run_after_the_review("reasons", tutorial)["letters"].table
    written = pd.read_csv(run_command_of("reasons", tutorial[0]))
    assert list(written.case) == list(tutorial[1]["test"].case)
    assert list(written.reason_1.fillna("")) == list(table.reason_1.fillna(""))


def test_both_examples_of_the_report_on_a_model_judge_it_on_the_test_rows(tutorial, monkeypatch):
    monkeypatch.chdir(folder := tutorial[0])
    run_after_the_review("model-report", tutorial)
    report = json.loads((folder / "review.json").read_text("utf-8"))
    page = run_command_of("model-report", folder).read_text("utf-8")
    assert not any(check["not_checked"] for check in report["checks"])
    assert {f"`{key}`" in (ROOT / "docs/model-report.md").read_text() for key in report} == {True}
    [overfitting] = (line for line in report["findings"] if line["check"] == "overfitting")
    assert overfitting["finding"] in page


def test_the_readmes_example_serves_the_librarys_model(tmp_path):
    code = "".join(blocks("docs/library.md", "python") + blocks("README.md", "python"))
    quiet = code.replace("print(", "repr(").replace("y)])", "y)], port=0, open_browser=False)")
    with running([sys.executable, "-c", quiet], tmp_path) as base:
        assert states(Client(base)) == {"ready"}


def test_the_example_of_a_new_method_makes_a_card(titanic, tmp_path, monkeypatch):
    code, _ = blocks("docs/extending.md", "python")
    exec(code, names := {})
    monkeypatch.setitem(CARDS, "swings", names["CARD"])
    with serving([from_example("titanic", titanic)], tmp_path) as base:
        client = Client(base, address="?methods=swings&dialog=python-swings")
        assert "explain.oscillations(" in str(client.ask())
        assert states(client) == {"ready"}
    assert client.charts["swings"]["title"] == "What could move it?"


def test_the_example_of_an_adapter_gives_its_library_a_fast_path(monkeypatch):
    _, code = blocks("docs/extending.md", "python")
    monkeypatch.setattr(adapters, "ADAPTERS", dict(adapters.ADAPTERS))
    exec(code, names := {})
    table = pd.DataFrame({"a": [0.0, 1, 2], "b": [1.0, 5, 0]})
    line = type("Line", (), {"__module__": "lines", "slopes": [2, 3], "offset": 1})()
    type(line).predict = lambda line, rows: rows.to_numpy() @ line.slopes + line.offset
    result = explain.shapley(explain.Explainer(line, table), {"a": 2, "b": 1})
    assert names["LinesAdapter"].library == "lines"
    assert (result.path, list(result.table.contribution)) == ("additive", pytest.approx([2, -3]))


def test_the_example_of_steps_runs_and_every_function_is_described():
    [steps], (table, _) = blocks("docs/preparation.md", "text"), loans(20)
    ex = explain.Explainer(lambda rows: rows.sum(axis=1) / 50, table, preparation=steps)
    ratio, income = table.debt / (table.income + 1), (np.log(table.income) - 10.5) / 0.4
    total = table.age + (table.sex == "female") + (table.home == "own") + ratio + income
    assert ex.predict(table) == pytest.approx(np.exp(total / 50))
    assert set(FUNCTIONS) <= set(re.findall(r"`(\w+)[`(]", TEXT))


def test_the_example_of_an_address_is_understood_whole(titanic, tmp_path):
    [address] = re.findall(r"^    /(\?.*)", TEXT, re.MULTILINE)
    with serving([from_example("titanic", titanic)], tmp_path) as base:
        client = Client(base, address=address)
        assert states(client) == {"ready"}
    assert ([*client.charts], client.problems) == (["break_down", "shapley"], [])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs(command, tmp_path):
    table = pd.DataFrame({"a": range(30), "b": [1, 5, 2] * 10}).eval("y = 2 * a + b")
    table.to_csv(tmp_path / "table.csv", index=False)
    for name in "model", "a", "b":
        joblib.dump(LinearRegression().fit(table[["a", "b"]], table.y), tmp_path / f"{name}.joblib")
    scaler = StandardScaler().fit(table[["a", "b"]])
    joblib.dump(scaler, tmp_path / "scaler.joblib")
    scaled = LinearRegression().fit(scaler.transform(table[["a", "b"]]), table.y)
    joblib.dump(scaled, tmp_path / "scaled.joblib")
    # Tests listen on loopback only.
    local = command.replace("0.0.0.0", "127.0.0.2").replace(
        "https://school.example", "http://127.0.0.3:1"
    )
    name, *words = shlex.split(local)
    assert name == "whyboard"
    if words == ["visitors"]:
        said = subprocess.check_output([*WHYBOARD[:3], *words, "--home", tmp_path], text=True)
        assert "0 visitors" in said
        return
    if "--out" in words:
        subprocess.run([*WHYBOARD[:3], *words], cwd=tmp_path, check=True)
        assert (tmp_path / words[-1]).stat().st_size > 1000
        return
    with process([*WHYBOARD[:3], *words, *WHYBOARD[3:], "--token", "t"], tmp_path) as (
        server,
        base,
    ):
        if "--public-url" in words:
            port = server.stdout.readline().split()[-1]
            base = f"http://127.0.0.1:{port}/whyboard"
        assert states(Client(base, "t")) == {"ready"}


def test_each_documented_call_has_those_arguments_and_defaults():
    calls = re.findall(r"`(?:explain\.)?(\w+\((?:ex|path), [^`…]*\))`", TEXT)
    assert len(calls) > 15
    for text in calls:
        written = ast.parse(f"def {text}: ...").body[0].args
        parameters = inspect.signature(getattr(explain, text.partition("(")[0])).parameters
        positional = [n for n, p in parameters.items() if p.kind is not p.KEYWORD_ONLY]
        names = [argument.arg for argument in written.args]
        assert names == positional[: len(names)], text
        named = [argument.arg for argument in written.kwonlyargs]
        assert not set(named) & set(positional), text
        defaults = zip(
            reversed(names + named), reversed(written.defaults + written.kw_defaults), strict=False
        )
        for name, default in defaults:
            assert ast.literal_eval(default) == parameters[name].default, text


def test_the_flags_are_those_of_the_commands():
    parsers = [make() for make in PARSERS.values()]
    flags = {flag for parser in parsers for flag in re.findall(r"--[a-z-]+", parser.format_usage())}
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", TEXT)) == flags


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name} links to {target}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*\]\(docs/(.*)\)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in ROOT.glob("docs/*.md"))
