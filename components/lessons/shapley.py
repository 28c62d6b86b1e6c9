"""Lesson: Shapley values."""

from itertools import permutations
from typing import Any

import numpy as np

from ...explain.formatting import number
from ...explain.lessons.shapley import PLAYERS, SampledOrders, sampled_orders, three_player_game
from ...explain.results import Shapley
from ..catalog.options import Number, Slider
from ..figures import style
from ..figures.axes import Scale, labels_width, rows_axis, span_of
from ..figures.builder import Canvas, Figure, FigureBuilder
from ..figures.text import swatch
from ..formatting import units
from ..formatting.phrases import counted, joined
from .charts import dots, plane
from .spec import Experiment, Lesson

_SCORES = {"A": 10, "B": 20, "C": 0, "AB": 60, "AC": 40, "BC": 20, "ABC": 90}
MAX_ORDERS = 200


def _orders(result: Shapley, _: Any, canvas: Canvas) -> Figure:
    """A table with bars: what each player adds in each order, and on average."""
    assert result.by_order is not None
    # The library lists orders by each variable's rank.
    names = [" → ".join(np.array([*PLAYERS])[np.argsort(r)]) for r in permutations(range(3))]
    added = result.by_order.set_axis(names).sort_index()
    added.loc["Average"] = result.table["contribution"].to_numpy()
    builder, labels = FigureBuilder(canvas), [[name] for name in added.index]
    plot = builder.rest().inset(left=labels_width(builder, labels), top=1.8 * builder.font)
    panel = builder.panel(plot, {"range": [0, 3], "visible": False}, rows_axis(builder, labels))
    low, high = min(added.min().min(), 0), max(added.max().max(), 0)
    unit, ys = (0.96 - 4 * builder.font / (plot.width / 3)) / ((high - low) or 1), range(len(added))
    for column, player in enumerate(PLAYERS):
        colour, values, zero = style.model_colour(column), added[player], column - low * unit
        left = plot.left + plot.width * column / 3
        builder.label(f"{swatch(colour)} <b>{player} adds</b>", left, 0)
        marker = {"color": [style.faded(colour, 0.45)] * 6 + [colour]}
        lengths = (values * unit).tolist()
        panel.add("bar", orientation="h", y=[*ys], x=lengths, base=zero, width=0.6, marker=marker)
        *texts, mean = (f" {number(round(value, 9), 3)}" for value in values)
        panel.write((zero + values.clip(lower=0) * unit).tolist(), ys, [*texts, f"<b>{mean}</b>"])
    panel.line([0, 3], [5.5, 5.5], style.GREY, 1)
    return builder.figure()


def _shares(result: Shapley, _: Any) -> str:
    shares = [number(round(value, 9), 3) for value in result.table["contribution"]]
    each = joined(f"{player} gets {share}" for player, share in zip(PLAYERS, shares, strict=True))
    return f"Averaged over the six orders, {each}. Together that is {number(result.prediction)}."


def _converging(result: SampledOrders, _: Any, canvas: Canvas) -> Figure:
    exact, running = result.exact, result.running
    assert exact.by_order is not None
    key = [(style.group_colour(j), "▬", t[0].variable.label) for j, t in enumerate(exact.terms)]
    span = span_of(exact.by_order.min(), exact.by_order.max())
    panel = plane(
        canvas,
        Scale((0, MAX_ORDERS + 2), "Orders sampled", whole=True),
        Scale(span, "Contribution (percentage points)", factor=100),
        [*key, (style.GREY, "····", "exact")],
    )
    for j, (name, value) in enumerate(exact.table[["variable", "contribution"]].to_numpy()):
        colour = style.group_colour(j)
        panel.line([0, MAX_ORDERS], [value] * 2, colour, 1.2, dash="dot")
        panel.line(range(1, len(running) + 1), running[name].tolist(), colour, 2.5)
        dots(panel, [len(running)], running[name].tail(1), colour, 9)
    return panel.builder.figure()


def _error(result: SampledOrders, _: Any) -> str:
    exact = result.exact
    errors = np.abs(result.running.iloc[-1].to_numpy() - exact.table["contribution"].to_numpy())
    worst = exact.terms[int(errors.argmax())][0].variable.label
    return (
        f"After {counted(len(result.running), 'order')}, the estimate furthest from its exact "
        f"value is that of {worst}, by {units.sizes(exact.outcome, [errors.max()])}."
    )


LESSON = Lesson(
    key="shapley",
    title="Shapley values: fair shares",
    idea=(
        "If credit depends on the order, take every order and average. The idea comes from games: "
        "players join a team one by one, each is credited with what the score gains as they "
        "join, and a player’s *Shapley value* is the average of that over all orders."
    ),
    experiments=[
        Experiment(
            "Three players",
            "Change what each team scores. Can you make C useless, or A and B equal?",
            [
                Number(team, " + ".join(team), score, -1000, 1000, 5.0)
                for team, score in _SCORES.items()
            ],
            three_player_game,
            {"What each player adds in each order": _orders},
            _shares,
        ),
        Experiment(
            "The same for Kate",
            "Now the players are Kate’s six facts, and the score is the forest’s average "
            "prediction once they are known. There are 720 orders. Sample more of them.",
            [Slider("orders", "Orders sampled", 20, 1, MAX_ORDERS)],
            sampled_orders,
            {"The estimates as orders are added": _converging},
            _error,
        ),
    ],
    summary=(
        "The shares always add up to the whole, a player who never adds anything gets nothing, "
        "and players who always add the same get the same.\n\n$$\n"
        r"\varphi_j = \frac{1}{p!} \sum_{\text{orders}} \bigl(v(S \cup \{j\}) - v(S)\bigr)"
        "\n$$\n\nHere $S$ holds those who come before $j$, of $p$ in all."
    ),
    onwards=(
        "Kate’s exact values, with their spread over the orders",
        "models=rf&methods=shapley,break_down&shapley.boxes=on",
    ),
)
