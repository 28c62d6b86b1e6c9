"""Choosing a threshold on the Performance card."""

import numpy as np
import pandas as pd
from driving import FAULTS, serving
from playwright.sync_api import expect
from whyboard.components.workspaces.sources import from_explainers
from whyboard.explain import Explainer

rng = np.random.default_rng(0)
DATA = pd.DataFrame({"risk": rng.random(2000)})
FLAG = (rng.random(2000) < 0.25 * DATA.risk**4) * 1


def test_typed_costs_give_a_threshold_that_the_button_or_the_chart_sets(screens, tmp_path):
    ex = Explainer(lambda rows: 0.25 * rows.risk**4, DATA, FLAG, "m")
    with serving([from_explainers([ex], key="rare")], tmp_path) as base, screens(base) as screen:
        card = screen.open("?methods=performance&performance.view=threshold").card("performance")
        with screen.changing():
            card.get_by_label("Cost of a miss").fill("19")
        expect(card).to_contain_text("with 50%: a real saving")
        assert screen.page.evaluate(FAULTS) == []
        button = card.locator(".buttons button")
        offered = button.inner_text().removeprefix("Use ").removesuffix("%")
        with screen.changing():
            button.click()
        assert screen.parameter("threshold") == offered
        expect(card).to_contain_text(f"No threshold costs less than {offered}%")

        with screen.changing():
            card.get_by_label("Cost of a false alarm").fill("4")
        expect(button).to_be_visible()
        offered = button.inner_text().removeprefix("Use ").removesuffix("%")
        with screen.settle().changing():
            screen.click_mark(card.locator(".point"))
        assert screen.parameter("threshold") == offered
