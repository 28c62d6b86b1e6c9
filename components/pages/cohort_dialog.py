"""The dialog in which the rows to compare with are chosen, by typing or by picking."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..compute.query import QueryResults
from ..formatting.phrases import counted
from ..sentences.footer import TINY_COHORT
from ..state.cohort_picks import picked, picks
from ..state.settings import ALL_ROWS
from ..state.view import View
from ..workspaces.workspace import Workspace
from .controls import Control, Controls, aria, button
from .regions import Region
from .settings_bar import row_count


def dialog(view: View, controls: Controls, size: QueryResults) -> Region:
    """`size` is for the rows of the condition that is being written."""
    text, answers = view.search.strip(), size.answers["average"]
    count = answers[0].result.rows_given if answers else None
    problem = " ".join(size.failures)
    status = (text, count, row_count(view.workspace), problem, view.cohort, view.versus)
    parts = [
        Region("cohort-status", _status, *status, class_name="cohort-status", hold=not size.due),
        Region("cohort-saved", _saved, view.cohorts, text, class_name="picks"),
        Region(
            "cohort-picks", _picks, view.workspace, sorted(picked(text)), class_name="picks long"
        ),
    ]
    return Region("dialog-body", _dialog, controls.set("search", view.search), parts=parts)


def _dialog(text: Control, status: Any, saved: Any, choices: Any) -> Any:
    box = dmc.TextInput(
        placeholder="Pick below, or type conditions such as age>60 prediction<30%",
        inputProps={"data-autofocus": True, "autoComplete": "off"},
        **text.props,
        **aria(label="Conditions"),
    )
    name = dmc.TextInput(id="cohort-name", size="xs", placeholder="Name", **aria(label="Name"))
    save = button("Save the cohort", "cohort:save", data_input="cohort-name")
    return html.Div(
        [box, status, saved, choices, html.Div([name, save], className="naming")],
        className="cohorts",
    )


def _status(
    text: str, count: int | None, total: int, problem: str, cohort: str, versus: str
) -> Any:
    if problem or count is None:
        return html.P(problem, className="problem", role="status")
    words = f"{count:,} of {counted(total, 'row')}." if text else f"All {counted(total, 'row')}."
    words += " So few make an unsteady comparison." * (count < TINY_COHORT)
    actions = [button("Compare with these", "cohort", text, "primary")]
    if text != cohort and (text or ALL_ROWS) != versus:
        actions.append(button("Show side by side", "versus", text or ALL_ROWS))
    elif text and text == cohort and versus != ALL_ROWS:
        actions.append(button("Show beside all rows", "versus", ALL_ROWS))
    return [html.P(words, role="status"), *actions]


def _saved(cohorts: Mapping[str, str], text: str) -> Any:
    if not cohorts:
        return None
    buttons = []
    for name, condition in cohorts.items():
        pressed = str(condition == text).lower()
        buttons += [
            button(name, "search", condition, "view", title=condition, aria_pressed=pressed),
            button("×", "cohort:delete", name, "link", aria_label=f"Delete {name}"),
        ]
    return [html.Span("Saved"), html.Div(buttons)]


def _picks(workspace: Workspace, chosen: list[tuple[str, str, str]]) -> Any:
    rows = []
    for heading, choices in picks(workspace):
        buttons = []
        for pick in choices:
            term = (pick.column, pick.sign, pick.value)
            pressed = str(term in chosen).lower()
            buttons.append(button(pick.label, "cohort:pick", term, "view", aria_pressed=pressed))
        rows += [html.Span(heading), html.Div(buttons, role="group", **aria(label=heading))]
    return rows
