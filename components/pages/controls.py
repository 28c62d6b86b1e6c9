"""Controls and buttons. Each stands for an action, and none needs a callback of its own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import dash_mantine_components as dmc
from dash import html

# The page's frame uses this module before anything that computes is imported.
if TYPE_CHECKING:
    from ..catalog.options import Number


@dataclass(frozen=True)
class Control:
    """The id and the changing props of a control, to be given to it as `**control.props`."""

    name: str
    #: They reach the browser by `Controls`, so a region is not rebuilt for them.
    props: Mapping[str, Any] = field(compare=False)


class Controls:
    """The changing props of the controls on screen, by their action's name.

    The browser applies these to controls that it already shows, so a control is not rebuilt, and
    keeps its focus, when its value changes.
    """

    def __init__(self) -> None:
        self.props: dict[str, dict[str, Any]] = {}

    def set(self, name: str, value: Any, **props: Any) -> Control:
        self.props[name] = {"value": value, **props}
        return Control(name, {"id": {"control": name}, **self.props[name]})

    def set_number(self, name: str, value: Any, **props: Any) -> Control:
        """For a `number_input`: a number, or text that was typed in place of one."""
        text = str(value).removesuffix(".0") if isinstance(value, float) else value
        return self.set(name, "" if text is None else str(text), **props)

    def set_option(self, name: str, option: "Number", text: str | None) -> Control:
        """The same for an option, given as the address has it."""
        problem = option.problem(text)
        return self.set_number(name, text if problem else option.read(text, ()), error=problem)


def button(
    children: Any, action: str, value: Any = None, kind: str = "quiet", **attributes: Any
) -> html.Button:
    """A button for an action. `aria_label="…"` becomes the attribute `aria-label`."""
    named = {name.replace("_", "-"): text for name, text in attributes.items()}
    named |= {"data-action": action, "data-value": json.dumps(value)}
    return html.Button(children, className=kind, type="button", **named)


def aria(**attributes: Any) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in attributes.items()}


def choices(labels: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def select(control: Control, labels: Mapping[str, str], **props: Any) -> dmc.Select:
    searchable = len(labels) > 12
    return dmc.Select(
        data=choices(labels),
        size="xs",
        searchable=searchable,
        limit=200,
        comboboxProps={"width": "max-content", "position": "bottom-end", "withinPortal": True}
        | props.pop("comboboxProps", {}),
        **({"allowDeselect": False} | props),
        **control.props,
    )


def number_input(
    control: Control,
    step: float = 1,
    ends: tuple[float, float] | None = None,
    percent: bool = False,
    **props: Any,
) -> dmc.TextInput:
    """It takes any text, for the server to read. A NumberInput drops what it does not expect.

    The arrow keys move it by `step`, within `ends`. `percent` says that it counts in percent.
    """
    rules = {"name": control.name, "step": step, "ends": ends, "percent": percent}
    attributes = {"inputMode": "decimal", "autoComplete": "off", "data-number": json.dumps(rules)}
    return dmc.TextInput(size="xs", inputProps=attributes, **props, **control.props)


def segments(control: Control, labels: Mapping[str, str], name: str, **props: Any) -> Any:
    return dmc.SegmentedControl(
        data=choices(labels), size="xs", **props, **control.props, **aria(label=name)
    )


def dot(colour: str) -> html.Span:
    return html.Span(className="dot", style={"background": colour})


def icon(name: str) -> html.Span:
    return html.Span(className=f"icon icon-{name}")
