"""The dialogs: finding a row, how to read a chart, and the Python for it."""

from typing import Any

from dash import dcc, html

from ..catalog import CARDS
from ..catalog.spec import Guide
from ..compute.cards import card_for
from ..compute.query import QueryResults
from ..export.snippets import snippet
from ..state.view import View
from . import limits, row_finder
from .controls import Controls, button
from .page import DialogProps
from .regions import Region


def dialog(view: View, controls: Controls, rows: QueryResults) -> tuple[Region, DialogProps]:
    """The open dialog's body and props."""
    if view.dialog == "rows":
        body, title, size = row_finder.dialog(view, controls, rows), "Find a row", 1120
    elif view.dialog == "limits":
        body, title, size = limits.dialog(view, controls), "What may change", 680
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
