"""The steps from a workspace's table to each model, to read, accept and correct."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html

from ...explain.data.variables import level_text
from ...explain.formatting import number
from ..formatting.phrases import counted
from ..workspaces.loaded import LoadedWorkspace, ModelStatus
from .controls import aria, button
from .data import table
from .regions import Region

MAX_SHOWN_COLUMNS = 40
_HELP = (
    "Write a line such as Ratio = Debt / (Income + 1), Age = fill(Age, 28) or "
    "Sex = codes(Sex, {'male': 0, 'female': 1}). A name with spaces goes between backticks."
)
Cells = list[list[str]]


@dataclass(frozen=True)
class _Step:
    title: str
    evidence: str
    text: str
    #: "files", "guess", "accepted" or "user".
    source: str


@dataclass(frozen=True)
class _Model:
    place: int
    label: str
    need: str
    problem: str
    steps: Sequence[_Step]
    notes: Sequence[str]
    #: Whether the user has had a say, which can be undone.
    is_changed: bool
    #: Whether the model could be run if the check were skipped.
    can_skip_check: bool
    #: A few rows under their names, as the table has them and as the model gets them.
    before: Cells
    after: Cells


def sections(loaded: LoadedWorkspace) -> list[Region]:
    return [
        Region(
            f"preparation-{place}", _section, _describe(place, status, loaded), class_name="part"
        )
        for place, status in enumerate(loaded.models)
        if status.preparation and not status.record.fitted_on
    ]


def _describe(place: int, status: ModelStatus, loaded: LoadedWorkspace) -> _Model:
    record, preparation = status.record, status.preparation
    assert preparation is not None
    accepted = record.accepted and record.preparation == preparation
    steps = [
        _Step(
            s.title,
            s.evidence,
            s.text,
            "accepted" if s.source == "guess" and accepted else s.source,
        )
        for s in preparation.steps
    ]
    notes = list(preparation.left_out)
    if status.explainer and (left := status.explainer.rows_left_out):
        notes.append(
            f"The board leaves out {counted(left, 'row')} that the model cannot take. A "
            "fill() step can bring back those that lack a value."
        )
    if record.as_is:
        notes.append("The model is given these columns without any check.")
    changed = bool(record.preparation or record.as_is or record.columns)
    columns = (loaded.column(name) for name in preparation.inputs)
    numbers = all(column is not None and column.dtype.kind in "biuf" for column in columns)
    can_skip = status.need == "steps" and bool(status.preview) if changed else numbers
    before, after = map(_cells, status.preview) if status.preview else ([], [])
    return _Model(
        place,
        record.label,
        status.need,
        status.problem,
        steps,
        notes,
        changed,
        can_skip,
        before,
        after,
    )


def _cells(frame: pd.DataFrame) -> Cells:
    def text(value: Any) -> str:
        if pd.isna(value):
            return "missing"
        return (
            number(value)
            if isinstance(value, float)
            else level_text(value).removesuffix(" 00:00:00")
        )

    shown = frame.iloc[:, :MAX_SHOWN_COLUMNS].astype(object)
    return [list(map(str, shown.columns)), *([*map(text, row)] for row in shown.to_numpy())]


def _section(model: _Model) -> Any:
    label, asks = model.label, model.need in ("guess", "steps", "mapping")
    has_guess = any(step.source == "guess" for step in model.steps)
    actions = []
    if asks and has_guess and model.need != "steps":
        actions.append(button("Accept the guess", "workspace:accept", label, "primary"))
    if model.need in ("guess", "steps") and model.can_skip_check:
        words = "Use these steps unchecked" if model.is_changed else "Use the table as it is"
        actions.append(button(words, "workspace:as_is", label))
    question = html.Div(
        [html.P(model.problem), html.Div(actions, className="actions")],
        className="data-note ask",
        role="alert",
    )
    again = button(
        "Work it out again",
        "workspace:start_again",
        label,
        data_confirm="Discard your changes to these steps?",
    )
    body = [
        html.Ol(
            [_step(model.place, k, step) for k, step in enumerate(model.steps)], className="steps"
        ),
        *(html.P(note, className="hint") for note in model.notes),
        html.Div(
            [_editor(model.place, -1, "Add a step", ""), again if model.is_changed else None],
            className="step-actions",
        ),
        *_preview("In the table", model.before),
        *_preview("As the model gets them", model.after),
    ]
    title = f"From the table to “{label}”"
    if len(model.steps) == 1 and not (asks or model.notes or model.steps[0].evidence):
        summary = html.Summary(f"{label} takes the table's columns as they are")
        return html.Details([summary, html.Div(body, className="part")], className="folded")
    return [html.H2(title), question if asks else None, *body]


def _step(model: int, place: int, step: _Step) -> Any:
    source = {"files": "settled", "guess": "a guess", "accepted": "accepted guess", "user": "yours"}
    first, *more = step.text.splitlines() or [""]
    is_blank = first.startswith("# ") and not more
    shown = html.Code(first + (f"   and {len(more)} more" if more else ""))
    return html.Li(
        [
            html.Div(
                [
                    html.B(step.title),
                    html.Span("needed" if is_blank else source[step.source], className="source"),
                ]
            ),
            html.P(step.evidence, className="hint") if step.evidence else None,
            None if is_blank else shown,
            _editor(
                model, place, "Change", first[2:] if is_blank else step.text, is_blank, step.title
            ),
        ],
        className="guess" if is_blank else step.source,
    )


def _editor(
    model: int, place: int, verb: str, text: str, opened: bool = False, title: str = ""
) -> Any:
    name = f"step-{model}-{place}"
    field = dmc.Textarea(
        id=name,
        value=text,
        autosize=True,
        minRows=2,
        maxRows=14,
        spellCheck=False,
        **aria(label=f"{verb}: {title}" if title else verb),
    )
    save = button("Save the step", f"workspace:step:{model}:{place}", data_input=name)
    body = html.Div([field, html.P(_HELP, className="hint"), save], className="step-editor")
    # Under a new key it is built anew, and so closes once its step is saved.
    return html.Details([html.Summary(verb), body], open=opened, key=f"{name} {title} {hash(text)}")


def _preview(title: str, cells: Cells) -> list[Any]:
    return [html.H3(title), table(cells[0], cells[1:])] if cells else []
