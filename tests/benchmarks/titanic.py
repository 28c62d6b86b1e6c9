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

    return compare("Break-down and SHAP for Kate", 100, ours, "attributions", gap, obs=kate)


def profile():
    def ours(ex):
        return explain.partial_dependence(ex, "age").table.y

    return compare("PDP of age on all rows", 8, ours, "profile", lambda a, b: (a - b).abs().max())


def importance():
    def ours(ex):
        return explain.importance(ex).table.set_index("variable").importance

    def gap(mine, theirs):
        return max(abs(value - theirs[name]) for name, value in mine.items())

    return compare("Permutation importance, 10 repeats on all rows", 3, ours, "importance", gap)
