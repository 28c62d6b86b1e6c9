import re
from functools import partial
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from whyboard import explain
from whyboard.components.catalog import CARDS
from whyboard.components.compute import task
from whyboard.components.compute.cards import card_for, evaluate
from whyboard.components.compute.jobs import Job
from whyboard.components.figures import profiles
from whyboard.components.figures.builder import Canvas
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.components.sentences.first_answers import tentative
from whyboard.components.sentences.footer import footer
from whyboard.components.state.view import read_address
from whyboard.explain.progressive import PLANS, budget_plans, first_answers, successive_results

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3)), columns=list("abc"))
OBS = {"a": 2.0, "b": 2.0, "c": 0.0}


def first(method, model, *given, seed=0, condition=""):
    ex = explain.Explainer(model, DATA)
    ex = ex.where(condition) if condition else ex
    return [LabelledResult(next(first_answers(method, ex, *given, seconds=600, sample_seed=seed)))]


def clear(frame):
    return 5 * frame.a + frame.b * frame.c


def test_a_clear_effect_is_named_and_a_final_result_keeps_its_sentence():
    assert tentative([first(explain.break_down, clear, OBS)]) == (
        "At first sight, the biggest step is a."
    )
    sentence = tentative([first(explain.partial_dependence, clear, "a")])
    assert re.fullmatch(r"At first sight, .* is higher where a is 3.* than at −3.*", sentence)
    final = explain.break_down(explain.Explainer(clear, DATA), OBS)
    assert tentative([[LabelledResult(final)]]) == ""


def test_a_curve_that_is_flat_over_all_rows_seldom_gets_a_direction():
    def flat(frame):
        return frame.a * (frame.b - DATA.b.mean())

    said = [tentative([first(explain.partial_dependence, flat, "a", seed=s)]) for s in range(20)]
    assert sum("too early" not in sentence for sentence in said) <= 2


def test_a_first_drift_names_a_change_and_never_denies_one(monkeypatch):
    monkeypatch.setattr(budget_plans, "REVIEWED_ROWS", 500)
    moved = first(explain.drift, clear, DATA.assign(a=DATA["a"] + 1))
    assert tentative([moved]) == "At first sight, a has changed."
    assert footer(moved).startswith("First answer, from 500 of 2,000 rows; may be off by ")
    assert "too early" in tentative([first(explain.drift, clear, DATA[::-1])])


def test_models_that_disagree_are_not_summed_up():
    series = [*first(explain.oscillations, clear, OBS)]
    series += first(explain.oscillations, lambda frame: frame.b, OBS)
    assert "too early" in tentative([series]) and "with a" in tentative([series[:1]])


def test_the_footer_gives_the_rows_and_the_widest_margin_that_is_drawn():
    series = first(explain.partial_dependence, clear, "b", condition="c>0")
    table, rows = series[0].result.table, (DATA.c > 0).sum()
    [band] = [
        trace
        for trace in profiles.profiles(series, Canvas())["data"]
        if trace.get("fill") == "toself"
    ]
    lows, highs = np.split(np.array(band["y"]), 2)
    np.testing.assert_allclose(highs[::-1] - lows, 4 * table["std_error"])
    lead, size = footer(series).split(" · ")[0].split("; may be off by ")
    assert lead == f"First answer, from 32 of the {rows:,} rows with c>0"
    assert float(size) == pytest.approx(2 * table["std_error"].max(), rel=0.05)


def views():
    """Those that the Titanic can show with one table."""
    for key, spec in CARDS.items():
        if key == "drift":
            continue
        tabs = next((list(o.choices) for o in spec.options(2) if o.key == "view"), [""])
        yield from ((key, tab) for tab in tabs)


def roughest(function, *given, **options):
    rough = partial(first_answers, function, *given, seconds=600, **options)
    yield (function in PLANS and next(rough(), None)) or next(
        successive_results(function, *given, **options)
    )


@pytest.mark.parametrize(("key", "tab"), list(views()))
def test_every_card_draws_its_first_answers_and_says_so(registry, monkeypatch, key, tab):
    monkeypatch.setattr(task, "successive_results", roughest)
    monkeypatch.setattr(budget_plans, "REVIEWED_ROWS", 700)
    address = {"example": "titanic", "models": "glm", f"{key}.view": tab}
    view = read_address("?" + urlencode(address), registry)[0]
    card = card_for(view, key)
    assert card.context.view == tab
    jobs = {t: Job(latest=next(t.run(view.workspace)), done=True) for t in card.query.tasks}
    [made] = evaluate([card], [Canvas()], jobs)
    assert made.content and not made.problems
    answers = made.results.answers.values()
    is_rough = next(iter(answers))[0].result.first_answer is not None
    assert made.content.footer.startswith("First answer, from ") == is_rough
    assert made.content.sentence.startswith(tentative(answers))
