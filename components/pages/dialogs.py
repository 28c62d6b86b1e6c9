"""The dialogs: finding a row, how to read a chart, and the Python for it."""

from dataclasses import replace
from typing import Any

from dash import dcc, html

from ...explain.methods.prediction import average
from ..catalog import CARDS
from ..catalog.spec import Guide, call
from ..compute.cards import card_for
from ..compute.query import Query, QueryResults
from ..export.snippets import snippet
from ..formatting.json_values import FrozenDict
from ..state.view import View
from . import cohort_dialog, limits, row_finder, setting_dialogs
from .controls import Controls, button
from .page import DialogProps
from .regions import Region


def query(view: View) -> Query:
    """What the open dialog needs worked out."""
    view = replace(view, scale="usual", groups=FrozenDict())
    if view.dialog == "cohort":
        draft = replace(view, cohort=view.search.strip(), models=view.models[:1])
        return Query(draft, {"average": call(average)})
    return Query(replace(view, cohort=""), row_finder.calls(view) if view.dialog == "rows" else {})


def dialog(view: View, controls: Controls, results: QueryResults) -> tuple[Region, DialogProps]:
    """The open dialog's body and props. `results` are those of its `query`."""
    if view.dialog == "rows":
        body, title, size = row_finder.dialog(view, controls, results), "Find a row", 1120
    elif view.dialog == "limits":
        body, title, size = limits.dialog(view, controls), "What may change", 680
    elif view.dialog == "cohort":
        body, title, size = (
            cohort_dialog.dialog(view, controls, results),
            "Compared with whom?",
            760,
        )
    elif view.dialog == "groups":
        body, title, size = setting_dialogs.groups(view, controls), "Groups of variables", 720
    elif view.dialog == "decision":
        body, title, size = setting_dialogs.decision(view, controls), "What people want", 520
    elif view.dialog in CARDS:
        spec = CARDS[view.dialog]
        body = Region("dialog-body", _guide, spec.guide)
        title, size = f"How to read this: {spec.name}", 640
    else:
        card = card_for(view, view.dialog.removeprefix("python-"))
        body = Region("dialog-body", _python, snippet(card))
        title, size = f"{card.spec.name} in Python", 820
    return body, DialogProps(opened=True, title=title, size=size)


def _python(code: str) -> Any:
    return [
        html.Pre(code, id="python", className="code", tabIndex=0),
        button("Copy", "copy", "python"),
    ]


def _guide(guide: Guide) -> Any:
    parts = [
        guide.reading,
        f"$$\n{guide.formula}\n$$",
        guide.symbols,
        f"**Source:** {guide.source}",
    ]
    return dcc.Markdown("\n\n".join(parts), mathjax=True, className="guide")
