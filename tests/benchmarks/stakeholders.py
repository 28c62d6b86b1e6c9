"""The counterfactual search beside the cards that the board opens with."""

from harness import duration, report, timed, verdict
from whyboard import explain
from whyboard.explain.examples import EXAMPLES


def suggestions():
    loans = EXAMPLES["loans"]()
    anna = loans.observations["Anna"]

    def six_cards(ex):
        for method in explain.break_down, explain.shapley:
            method(ex, anna)
        explain.ceteris_paribus(ex, anna, "duration")
        explain.neighbours(ex, anna, variable="duration")
        for method in explain.partial_dependence, explain.ale:
            method(ex, "duration")

    def search(ex):
        assert explain.counterfactuals(ex, anna, 0.5, loans.fixed).suggestions

    cards, ours = (timed(work, 7, lambda: loans.explainer("rf"))[0] for work in (six_cards, search))
    rows = [["the default six cards", duration(cards)], ["counterfactuals", duration(ours)]]
    report("Anna and the loans forest, cold", ["", "time"], rows)
    return verdict("Ratio", ours / cards, 3, at_most=True)
