"""The six Titanic models, beside dalex."""

from statistics import geometric_mean

from harness import ask_dalex, duration, report, timed, verdict
from whyboard import explain
from whyboard.explain.examples import EXAMPLES


def compare(title, goal, ours, work, gap, **request):
    """Time `ours(explainer)` on a new explainer, and dalex's `work`, for each model.

    `gap(our result, one of dalex's)` is the largest difference between the answers.
    """
    example = EXAMPLES["titanic"]()
    data, y = example.rows.drop(columns="survived"), example.rows["survived"]
    rows, ratios = [], []
    for name in example.recipes:
        model = example.fitted(name)
        peer = ask_dalex(
            work=work, model=model, data=data.to_dict("list"), y=list(1 * (y == "yes")), **request
        )
        seconds, result = timed(ours, prepare=lambda m=model: explain.Explainer(m, data, y))
        ratios.append(peer["seconds"] / seconds)
        difference = max(gap(result, theirs) for theirs in peer["results"])
        times = [duration(peer["seconds"]), duration(seconds)]
        rows.append([name, *times, f"{ratios[-1]:.0f}×", f"{difference:.1g}"])
    report(title, ["model", "dalex", "Whyboard", "ratio", "largest difference"], rows)
    return verdict("Geometric mean of the ratios", geometric_mean(ratios), goal)


def attributions():
    kate = EXAMPLES["titanic"]().observations["Kate"]

    def ours(ex):
        explain.break_down(ex, kate)
        result = explain.shapley(ex, kate)
        assert result.exact
        return result.table.set_index("variable").contribution

    def gap(exact, sampled):
        return max(abs(exact[name] - value) for name, value in sampled.items())

    return compare("Break-down and SHAP for Kate", 40, ours, "attributions", gap, obs=kate)
