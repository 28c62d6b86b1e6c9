"""How good the models are: a table of measures, and the usual curves and plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...explain import InputError
from ...explain.arrays import Floats
from ...explain.data.variables import level_text
from ...explain.formatting import fixed, number
from ...explain.results import Performance
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from . import scatter, style
from .axes import Scale, difference_scale, labels_width, outcome_scale, rows_axis, span_of, xy_panel
from .builder import Canvas, Figure, FigureBuilder, Panel, series_key
from .cells import column_head
from .text import escape, lines, shorten, swatch, wrap

Models = Sequence[LabelledResult[Performance]]

#: Each measure's name, and 1 if more is better −1 if less is, or 0.
MEASURES = {
    "auc": ("AUC", 1),
    "gini": ("Gini", 1),
    "ks": ("KS", 1),
    "average_precision": ("Average precision", 1),
    "accuracy": ("Accuracy", 1),
    "precision": ("Precision", 1),
    "recall": ("Recall", 1),
    "f1": ("F1", 1),
    "log_loss": ("Log loss", -1),
    "brier": ("Brier score", -1),
    "poisson_deviance": ("Poisson deviance", -1),
    "gamma_deviance": ("Gamma deviance", -1),
    "tweedie_deviance": ("Tweedie deviance", -1),
    "rmse": ("RMSE", -1),
    "mae": ("MAE", -1),
    "mad": ("Median |error|", -1),
    "r2": ("R²", 1),
    "total_actual": ("Total actual", 0),
    "total_predicted": ("Total predicted", 0),
}
#: Each curve's columns across and up, with their titles.
CURVES = {
    "roc": (("false_positive_rate", "False alarms among the others"), ("recall", "Found (recall)")),
    "precision_recall": (
        ("recall", "Found (recall)"),
        ("precision", "Right when it says so (precision)"),
    ),
    "calibration": (("predicted", "Predicted chance"), ("actual", "How often it happened")),
}
MAX_CURVE_POINTS = 500
MAX_CLASSES = 12


def shown_measures(series: Models) -> list[str]:
    """Deviances and totals are for the targets that call for them."""
    useful = series[0].result.deviances
    return [
        key
        for key in MEASURES
        if any(key in labelled.result.metrics for labelled in series)
        and (key in useful or not key.endswith("_deviance"))
        and (useful or not key.startswith("total_"))
    ]


def table(series: Models, canvas: Canvas) -> Figure:
    """Measures × models, the best of each row in bold. Of many classes, one stands beside all."""
    builder, keys, first = FigureBuilder(canvas), shown_measures(series), series[0].result
    name = level_text(first.outcome.target_class)
    # Models × parts × measures.
    values = np.array([_parts(labelled.result, keys, name) for labelled in series])
    signs, parts = np.array([MEASURES[key][1] for key in keys]), values.shape[1]
    wins = (values * signs == np.fmax.reduce(values * signs, axis=0)) & (signs != 0)
    texts = np.vectorize(_cell, otypes=[object])(values, wins & (len(series) > 1))
    labels = [[""]] * (parts - 1) + [[_measure_label(key, first)] for key in keys]
    left = labels_width(builder, labels) + 4
    cell = builder.measure(*map(_cell, values.ravel())) + 1.6 * builder.font / parts
    blocks = np.array_split(
        range(len(series)), np.ceil(len(series) / max((builder.width - left) // (cell * parts), 1))
    )
    row = (2 - 0.2 * canvas.squeeze) * builder.font
    boxes = builder.boxes(len(blocks), builder.width, (len(labels) + 1) * row)
    for block, box in zip(blocks, boxes, strict=True):
        plot = box.inset(left=left, top=2 * builder.font)
        across = {"range": [-0.5, len(block) - 0.5], "visible": False}
        panel = builder.panel(plot, across, rows_axis(builder, labels))
        panel.rules((-0.5, len(block) - 0.5), np.arange(parts - 1, len(labels)) - 0.49)
        apart = min(0.46, 1.3 * cell * len(block) / plot.width)
        heads = [escape(shorten(f"“{name}”", cell - 6, builder.font)), "All"]
        for column, model in enumerate(block):
            column_head(builder, plot, series[model], column, len(block))
            for part, cells in enumerate(texts[model]):
                xs = [column + apart * (part - (parts - 1) / 2)] * len(labels)
                written = [heads[part]] * (parts - 1) + cells.tolist()
                panel.write(xs, range(len(labels)), written, "center", size=builder.font + 1)
    return builder.figure()


def _parts(result: Performance, keys: Sequence[str], name: str) -> list[list[float]]:
    parts = [] if result.by_class is None else [result.by_class.loc[name].to_dict()]
    return [[part.get(key, np.nan) for key in keys] for part in (*parts, result.metrics)]


def _cell(value: float, bold: bool = False) -> str:
    if np.isnan(value):
        return "–"
    text = fixed(value, 3) if 0.01 < abs(value) < 10 else number(value, 3)
    return f"<b>{text}</b>" if bold else text


def _measure_label(key: str, result: Performance) -> str:
    name, sign = MEASURES[key]
    power = f" ({result.power:g})" if key == "tweedie_deviance" else ""
    return f"{name}{power}{('', ' ↑', ' ↓')[sign]}"


def curve(series: Models, canvas: Canvas, name: str) -> Figure:
    if not all(name in labelled.result.curves for labelled in series):
        raise InputError(f"These results have no curve “{name}”.")
    builder = FigureBuilder(canvas)
    (x, x_title), (y, y_title) = CURVES[name]
    guide = "perfect" if name == "calibration" else "guessing"
    marks = [t for labelled in series if (t := labelled.result.threshold) is not None]
    key = [*series_key(series), (swatch(style.GREY, "····"), guide)]
    if name != "calibration":
        key.append(("○", "now"))
    elif marks:
        key.append((swatch(style.GREY, "- -"), "threshold"))
    builder.key(key, beside=y_title)
    top = 1.0
    if name == "calibration":
        # Rare outcomes would all lie in one corner.
        drawn = [labelled.result.curves[name][[x, y]].to_numpy().max() for labelled in series]
        top = min(1.1 * max(*drawn, *marks, 0.001), 1)
    span = (-0.02 * top, 1.02 * top)
    across, up = (Scale(span, title, 100, "%", (0, 1)) for title in (x_title, y_title))
    panel = xy_panel(builder, builder.rest(20 * builder.font), across, up)
    share = series[0].result.mean_actual
    panel.line(
        [0, 1], [share, share] if name == "precision_recall" else [0, 1], style.GREY, 1, dash="dot"
    )
    for labelled in series:
        points = labelled.result.curves[name]
        kept = np.unique(np.linspace(0, len(points) - 1, MAX_CURVE_POINTS).round().astype(int))
        xs, ys = points[x].to_numpy()[kept].tolist(), points[y].to_numpy()[kept].tolist()
        hover = [
            lines(
                labelled.model, f"{x_title}: {units.percent(a)}", f"{y_title}: {units.percent(b)}"
            )
            for a, b in zip(xs, ys, strict=True)
        ]
        shape = "hv" if name == "precision_recall" else "linear"
        panel.line(
            xs,
            ys,
            style.colour(labelled),
            builder.font / 6,
            hovertext=hover,
            name=labelled.model,
            shape=shape,
        )
        if name == "calibration":
            panel.points(xs, ys, style.marker(labelled, 0.55 * builder.font), hovertext=hover)
    if name == "calibration":
        for mark in set(marks):
            panel.line([mark, mark], span, style.GREY, 1, dash="dash", name="Threshold")
    else:
        for labelled in series:
            _operating_point(panel, labelled, name)
    return builder.figure()


def _operating_point(panel: Panel, labelled: LabelledResult[Performance], name: str) -> None:
    """A model that flags no row has no precision, and so no point on that curve."""
    present, threshold = labelled.result.present, labelled.result.threshold
    (x, x_title), (y, y_title) = CURVES[name]
    if np.isnan(present[y]):
        return
    rule = "by its own rule" if threshold is None else f"at {units.threshold(threshold)}"
    hover = lines(
        f"{labelled.model} {rule}",
        f"{x_title}: {units.percent(present[x])}",
        f"{y_title}: {units.percent(present[y])}",
    )
    ring = style.marker(labelled, panel.builder.font) | {"symbol": "circle-open"}
    ring["line"] = {"width": 2.5}
    panel.points([present[x]], [present[y]], ring, hovertext=[hover], name="Now")


def confusion(series: Models, canvas: Canvas) -> Figure:
    """Of more classes than fit, the most frequent."""
    builder, first = FigureBuilder(canvas), series[0].result.confusion
    if first is None:
        raise InputError("A regression has no confusion matrix.")
    min_width = (8 + 3.2 * min(len(first), MAX_CLASSES)) * builder.font
    width = builder.panel_width(len(series), min_width)
    fitting = int(np.clip((width / builder.font - 6) // 3, 2, MAX_CLASSES))
    names = [name for name in first.index if name in first.sum(axis=1).nlargest(fitting).index]
    labels = [wrap(name, 5.5 * builder.font, builder.font) for name in names]
    boxes = builder.panels(series, (2.8 * len(names) + 6.5) * builder.font, min_width)
    for labelled, box in zip(series, boxes, strict=True):
        assert labelled.result.confusion is not None
        counts = labelled.result.confusion.loc[names, names].to_numpy()
        plot = builder.title_above(box, "Actual").inset(
            labels_width(builder, labels), -0.6 * builder.font, 2, builder.axis_height
        )
        builder.title_below(box, plot, "Predicted")
        room = plot.width / len(names) - 4
        across: dict[str, Any] = {"range": [-0.5, len(names) - 0.5], "showgrid": False}
        across |= {
            "tickvals": list(range(len(names))),
            "ticktext": [escape(shorten(n, room, builder.font)) for n in names],
        }
        panel = builder.panel(plot, across, rows_axis(builder, labels))
        shades = [
            [0, style.faded(style.colour(labelled), 0.06)],
            [1, style.faded(style.colour(labelled), 0.55)],
        ]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        hover = [
            [lines(f"{units.percent(s)} of the actual “{name}”") for s in row]
            for name, row in zip(names, shares, strict=True)
        ]
        panel.add(
            "heatmap",
            z=shares.tolist(),
            zmin=0,
            zmax=1,
            colorscale=shades,
            showscale=False,
            xgap=3,
            ygap=3,
            hovertext=hover,
        )
        ys, xs = np.indices(counts.shape).reshape(2, -1).tolist()
        cells = [
            f"<b>{counts[y, x]:,.0f}</b>" if x == y else f"{counts[y, x]:,.0f}"
            for x, y in zip(xs, ys, strict=True)
        ]
        panel.write(xs, ys, cells, "center", size=builder.font + (3 if len(names) < 4 else -1))
    return builder.figure()


def predicted_against_actual(series: Models, canvas: Canvas) -> Figure:
    builder, outcome = FigureBuilder(canvas), series[0].result.outcome
    span = span_of(
        *(
            values
            for labelled in series
            for values in (labelled.result.actual, labelled.result.predicted)
        )
    )
    up = outcome_scale(outcome, span, units.axis_title(outcome))
    for labelled, box in zip(series, builder.panels(series, 18 * builder.font), strict=True):
        panel, shown = (
            xy_panel(builder, box, Scale(span, "Actual"), up),
            scatter.thinned(len(labelled.result.actual)),
        )
        panel.line(span, span, style.GREY, 1, dash="dot")
        xs, ys = labelled.result.actual[shown].tolist(), labelled.result.predicted[shown].tolist()
        panel.points(xs, ys, _dots(builder, labelled), **_marks(labelled.result, shown))
    return builder.figure()


def residuals_against(series: Models, canvas: Canvas) -> Figure:
    builder, first = FigureBuilder(canvas), series[0].result
    if first.variable is None or first.codes is None:
        raise InputError("This view needs a variable. Give one to performance().")
    scale = _residual_scale(series, [labelled.result.residuals for labelled in series])
    scatter.note_levels(builder, first.variable, first.codes)
    height = scatter.scatter_height(builder, first.variable, first.codes, len(series))
    for labelled, box in zip(series, builder.panels(series, height), strict=True):
        result, shown = labelled.result, scatter.thinned(len(labelled.result.actual))
        assert result.codes is not None
        shown = shown[scatter.plottable(first.variable, result.codes[shown])]
        codes, errors = result.codes[shown], result.residuals[shown]
        scatter.against(
            builder,
            box,
            first.variable,
            codes,
            errors,
            scale,
            _dots(builder, labelled),
            **_marks(result, shown),
        )
    return builder.figure()


def residual_edges(series: Models) -> Floats:
    """Those of the bins that the models' histograms share."""
    spreads = [labelled.result.spread[0] for labelled in series]
    count = int(np.clip(2 * len(spreads[0]) ** 0.5, 8, 50))
    return np.linspace(*_residual_scale(series, spreads).span, count)


def residual_shares(result: Performance, edges: Floats) -> Floats:
    residuals, weights = result.spread
    return weights.histogram(residuals, edges) / weights.size


def residual_distribution(series: Models, canvas: Canvas) -> Figure:
    builder, spreads = FigureBuilder(canvas), [labelled.result.spread for labelled in series]
    scale = _residual_scale(series, [residuals for residuals, _ in spreads])
    builder.key(series_key(series), beside="Share of the rows")
    edges = residual_edges(series)
    shares = [residual_shares(labelled.result, edges) for labelled in series]
    up = Scale((0, 1.05 * np.max(shares)), "Share of the rows", 100, "%")
    panel = xy_panel(builder, builder.rest(18 * builder.font), scale, up)
    for labelled, share in zip(series, shares, strict=True):
        colour = style.colour(labelled)
        fill = {"fill": "tozeroy", "fillcolor": style.faded(colour, 0.12), "name": labelled.model}
        panel.line(
            edges.tolist(), [*share.tolist(), 0], colour, builder.font / 7, shape="hv", **fill
        )
    return builder.figure()


def _residual_scale(series: Models, residuals: Sequence[Floats]) -> Scale:
    outcome = series[0].result.outcome
    span = span_of([0], *residuals)
    return difference_scale(outcome, span, units.difference_title(outcome, "Actual − predicted"))


def _dots(builder: FigureBuilder, labelled: LabelledResult[Performance]) -> dict[str, Any]:
    return style.marker(labelled, scatter.dot_size(builder, labelled.result, 0.5)) | {
        "opacity": 0.65
    }


def _marks(result: Performance, shown: Any) -> dict[str, Any]:
    pairs = zip(result.actual[shown], result.predicted[shown], strict=True)
    texts = [
        f"Actual {number(actual)}, predicted {number(predicted)}" for actual, predicted in pairs
    ]
    return scatter.marks(result, shown, texts)
