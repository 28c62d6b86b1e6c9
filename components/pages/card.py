"""One card: question, chart, sentence, footer and menu."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..catalog.options import Choice, Limits, Number, OneVariable, Option, Slider, Target, Variables
from ..catalog.spec import Content
from ..compute.cards import Card
from ..state.view import View
from .controls import Controls, aria, button, choices, icon, segments, select
from .regions import KEEP, Region

# A list that opened outside the menu would close the menu when clicked.
_INSIDE = {"withinPortal": False, "width": "target"}
_ON_CARD = (Slider, Target, Limits)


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
    question = method.question(card.context)

    def build(title: Any, menu: Any, tabs: Any, words: Any) -> Any:
        head = [title, html.Span(method.name, className="method"), menu, tabs]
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
        buttons = [
            button(
                one.text, one.action, one.value, aria_label=one.description, title=one.description
            )
            for one in content.buttons
        ]
        note: list[Any] = [" ", html.Span(content.note, className="note")] if content.note else []
        return [
            html.P([content.sentence, *note], className="sentence"),
            *alerts,
            *([html.Div(buttons, className="buttons")] if buttons else []),
            html.P(content.footer, className="footer"),
        ]

    parts = [
        Region(f"question-{key}", question, lambda: html.H2(question), class_name="question"),
        _menu(view, card, controls),
        _views(view, card, controls),
        Region(
            f"words-{key}",
            (signature, problems) if content or problems else KEEP,
            words,
            class_name="words",
        ),
    ]
    return Region(f"card-{key}", span, build, parts, "slot")


def _options(view: View, card: Card) -> list[Option]:
    """Those that apply in the card's present view."""
    options = view.options_of(card.method.key)
    return [
        option for option in options if card.context.view in (option.views or [card.context.view])
    ]


def _views(view: View, card: Card, controls: Controls) -> Region:
    """The options that are on the card itself: its views, and those that are its point."""
    key, options = card.method.key, _options(view, card)
    tabs = {
        k: v
        for o in options
        if isinstance(o, Choice) and o.key == "view"
        for k, v in o.choices.items()
    }
    sliders = [_option(view, card, o, controls) for o in options if isinstance(o, _ON_CARD)]

    def build() -> Any:
        buttons = [
            button(
                label,
                f"option:{key}:view",
                name,
                "view",
                aria_pressed=str(name == card.context.view).lower(),
            )
            for name, label in tabs.items()
        ]
        return [*buttons, *(make() for make in sliders)]

    return Region(
        f"views-{key}", (tabs, card.context.view, card.context.scale), build, class_name="views"
    )


def _menu(view: View, card: Card, controls: Controls) -> Region:
    key, enlarged = card.method.key, bool(view.enlarged)
    options = [o for o in _options(view, card) if o.key != "view" and not isinstance(o, _ON_CARD)]
    makers = [_option(view, card, option, controls) for option in options]
    item = partial(button, kind="item", data_closes=f"popover-{key}")

    def build() -> Any:
        files = [
            item(kind.upper(), "download", [key, kind], aria_label=f"Download {kind.upper()}")
            for kind in ("png", "svg", "csv")
        ]
        dropdown = [
            item("How to read this", "dialog", key),
            item("Show the Python", "dialog", f"python-{key}"),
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
            # Mounted anew, a control would go back to the value that it was built with.
            keepMounted=True,
            returnFocus=True,
            withRoles=False,
        )

    return Region(f"menu-{key}", (view.workspace.revision, enlarged, options), build)


def _option(view: View, card: Card, option: Option, controls: Controls) -> Callable[[], Any]:
    """Record an option's value, and return what builds its control."""
    if isinstance(option, Limits):
        return partial(button, option.label, "dialog", "limits", "link")
    value = card.context.options[option.key]
    empty: Any = "" if isinstance(option, Number) else None
    empty = (option.least + option.most) / 2 if isinstance(option, Slider) else empty
    shown = list(value) if isinstance(value, tuple) else empty if value is None else value
    control = controls.set(f"option:{card.method.key}:{option.key}", shown)

    def build() -> Any:
        variables = {name: variable.label for name, variable in view.workspace.variables.items()}
        match option:
            case Choice() if len(option.choices) > 3:
                return select(control, option.choices, label=option.label, comboboxProps=_INSIDE)
            case Choice():
                picker = segments(control, option.choices, option.label, fullWidth=True)
                return html.Div([html.Span(option.label, className="label"), picker])
            case OneVariable():
                return select(
                    control,
                    variables,
                    label=option.label,
                    placeholder="Automatic",
                    allowDeselect=True,
                    comboboxProps=_INSIDE,
                )
            case Slider():
                slider = dmc.Slider(
                    min=option.least,
                    max=option.most,
                    step=option.step,
                    size="xs",
                    thumbSize=13,
                    thumbLabel=option.label,
                    label=None,
                    updatemode="drag",
                    **control,
                )
                return html.Div([html.Span(option.label), slider], className="card-slider")
            case Target():
                chance = card.context.scale == "probability"
                return dmc.NumberInput(
                    label=option.label + " (%)" * chance,
                    className="target",
                    size="xs",
                    placeholder="50"
                    if chance
                    else "Average"
                    if card.context.scale == "value"
                    else "0",
                    **({"min": 0, "max": 100, "startValue": 50} if chance else {}),
                    **control,
                )
            case Number():
                return dmc.NumberInput(
                    label=option.label,
                    min=option.least,
                    max=option.most,
                    step=option.step,
                    size="xs",
                    placeholder="Automatic" if option.default is None else str(option.default),
                    **control,
                )
            case Variables():
                return dmc.MultiSelect(
                    label=option.label,
                    data=choices(variables),
                    placeholder=option.placeholder,
                    hidePickedOptions=True,
                    searchable=True,
                    limit=200,
                    withPillsReorder=True,
                    size="xs",
                    comboboxProps=_INSIDE,
                    **control,
                )

    return build
