"""One card: question, chart, sentence, footer and menu."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..cards import Card
from ..catalog.entry import Content
from ..catalog.options import Choice, Number, Option, Variables
from ..view import View
from .controls import Controls, aria, button, choices, icon, segments
from .regions import KEEP, Region


def card(
    view: View,
    card: Card,
    controls: Controls,
    span: int,
    content: Content | None,
    signature: str,
    problems: Sequence[str],
) -> Region:
    """With neither content nor problems, the card keeps what it shows."""
    method, key = card.method, card.method.key
    question = method.question(card.ask)

    def build(title: Any, menu: Any, words: Any) -> Any:
        head = [title, html.Span(method.name, className="method"), menu]
        return html.Section(
            [
                html.Div(head, className="card-head"),
                # The browser draws here, and sets the card's state once it has.
                html.Div(html.Div(className="plot"), className="chart"),
                words,
            ],
            className="card",
            style={"gridColumn": f"span {span}"},
            **{"data-method": key, "data-state": "pending"},  # type: ignore[arg-type]
            **aria(label=method.name),
        )

    def words() -> Any:
        alerts = [html.P(problem, className="problem", role="alert") for problem in problems]
        if content is None:
            return alerts
        note: list[Any] = [" ", html.Span(content.note, className="note")] if content.note else []
        return [
            html.P([content.sentence, *note], className="sentence"),
            *alerts,
            html.P(content.footer, className="footer"),
        ]

    parts = [
        Region(f"question-{key}", question, lambda: html.H2(question), class_name="question"),
        _menu(view, card, controls),
        Region(
            f"words-{key}",
            (signature, problems) if content or problems else KEEP,
            words,
            class_name="words",
        ),
    ]
    return Region(f"card-{key}", span, build, parts, "slot")


def _menu(view: View, card: Card, controls: Controls) -> Region:
    key, enlarged = card.method.key, bool(view.enlarged)
    makers = [
        _option(
            view,
            option,
            controls.set(f"option:{key}:{option.key}", _shown(card.ask.options[option.key])),
        )
        for option in card.method.options
    ]
    item = partial(button, kind="item", data_closes=f"popover-{key}")

    def build() -> Any:
        files = [
            item(kind.upper(), "download", [key, kind], aria_label=f"Download {kind.upper()}")
            for kind in ("png", "svg", "csv")
        ]
        dropdown = [
            item("How to read this", "dialog", key),
            item("Shrink", "enlarge", "") if enlarged else item("Enlarge", "enlarge", key),
            html.Div([html.Span("Download"), *files], className="downloads"),
            item("Remove from the board", "remove", key),
            *([html.Div([make() for make in makers], className="options")] if makers else []),
        ]
        opener = html.Button(
            icon("more"), className="more", **aria(label=f"{card.method.name} menu")
        )
        return dmc.Popover(
            [dmc.PopoverTarget(opener), dmc.PopoverDropdown(dropdown, className="menu")],
            id=f"popover-{key}",
            position="bottom-end",
            width=270,
            shadow="md",
            trapFocus=True,
            returnFocus=True,
            withRoles=False,
        )

    return Region(f"menu-{key}", (view.workspace.key, enlarged), build)


def _shown(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else "" if value is None else value


def _option(view: View, option: Option, control: dict[str, Any]) -> Callable[[], Any]:
    def build() -> Any:
        match option:
            case Choice():
                picker = segments(control, option.choices, option.label, fullWidth=True)
                return html.Div([html.Span(option.label, className="label"), picker])
            case Number():
                return dmc.NumberInput(
                    label=option.label,
                    min=option.least,
                    max=option.most,
                    step=option.step,
                    size="xs",
                    **control,
                )
            case Variables():
                return dmc.MultiSelect(
                    label=option.label,
                    data=choices({n: v.label for n, v in view.workspace.variables.items()}),
                    placeholder=option.placeholder,
                    hidePickedOptions=True,
                    searchable=True,
                    limit=200,
                    withPillsReorder=True,
                    size="xs",
                    comboboxProps={"withinPortal": False},
                    **control,
                )

    return build
