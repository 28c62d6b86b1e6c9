"""The board page: its parts put together for one view."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from dash import html

from ...explain.methods.prediction import average, decision, prediction
from ..catalog.spec import call
from ..compute.cards import Card, ContentCache, Evaluation, cards_for, evaluate
from ..compute.jobs import Job
from ..compute.query import Query
from ..compute.task import Task
from ..formatting.json_values import FrozenDict
from ..formatting.phrases import joined
from ..state.view import View
from ..workspaces.workspace import Workspace
from . import card_grid, dialogs, headline
from .card import card_region
from .controls import Controls, button
from .page import Chart, ChartState, Page, Rendered, Window
from .regions import Region
from .settings_bar import settings_bar
from .sidebar import sidebar


class BoardPage(Page):
    def __init__(self, view: View, contents: ContentCache) -> None:
        self._view, self._contents = view, contents
        keys = (view.enlarged,) if view.enlarged else view.methods
        self._cards = [card for key in keys for card in cards_for(view, key)]
        plain = replace(view, scale="usual", groups=FrozenDict())
        shown = replace(plain, scale="usual" if view.scale == "ratio" else view.scale)
        self._predictions = Query(shown, {"prediction": call(prediction)}, view.shown)
        deciding = {"decision": call(decision)} if view.workspace.classes else {}
        self._decisions = Query(replace(plain, cohort=""), deciding, view.shown)
        sizing = {"average": call(average)} if view.cohort else {}
        self._size = Query(replace(plain, models=view.models[:1]), sizing)
        self._dialog = dialogs.query(view)

    def tasks(self) -> Sequence[Task]:
        return self._tasks_with(self._cards)

    def quick_tasks(self) -> Sequence[Task]:
        return self._tasks_with([card for card in self._cards if card.spec.is_quick])

    def first_tasks(self, unfinished: Set[Task]) -> Sequence[Task]:
        """Up to the first card that is waiting. Cards that share an axis are drawn together."""
        waiting = [card for card in self._cards if not unfinished.isdisjoint(card.query.tasks)]
        if all(card.spec.is_quick for card in waiting if card.shares_axis):
            waiting.sort(key=lambda card: not card.spec.is_quick)
        later = {card.spec.key for card in waiting if card.spec is not waiting[0].spec}
        sharing = {card.spec.key for card in self._cards if card.shares_axis}
        if not sharing <= later:
            later -= sharing
        return self._tasks_with([card for card in self._cards if card.spec.key not in later])

    def _tasks_with(self, cards: Sequence[Card]) -> list[Task]:
        queries = [self._dialog, self._predictions, self._size, self._decisions]
        queries += [card.query for card in cards]
        return [task for query in queries for task in query.tasks]

    def next_tasks(self) -> Sequence[Task]:
        """Those of the next card in a presentation."""
        view = self._view
        later = view.methods[view.methods.index(view.enlarged) + 1 :] if view.presenting else ()
        return [task for key in later[:1] for c in cards_for(view, key) for task in c.query.tasks]

    def render(self, jobs: Mapping[Hashable, Job], window: Window, controls: Controls) -> Rendered:
        view = self._view
        widths = [card.width for card in self._cards if not card.is_second]
        spans = card_grid.spans(widths, window.width)
        canvases = [
            card_grid.canvas_for(span, window.width, window.height, bool(view.enlarged))
            for span in spans
        ]
        if view.presenting:
            canvases = [card_grid.slide_canvas(canvas, window.height) for canvas in canvases]
        evaluations = evaluate(self._cards, canvases, jobs, self._contents)
        cards = [
            card_region(view, evaluation, span, controls)
            for evaluation, span in zip(evaluations, spans, strict=True)
        ]
        decided = self._decisions.results(jobs)
        decisions = decided.answers.get("decision", [])
        parts = [
            sidebar(view, controls),
            headline.predictions(view, self._predictions.results(jobs), decisions, decided.due),
            headline.toolbar(view, controls),
            settings_bar(view, controls, self._size.results(jobs), decisions),
            Region("cards", _cards, parts=cards, class_name="cards"),
            headline.stepper(view),
        ]
        rendered = Rendered(
            [Region("page", _page, view.workspace, parts=parts)],
            {evaluation.card.id: _chart_state(evaluation) for evaluation in evaluations},
        )
        if view.dialog:
            body, rendered.dialog = dialogs.dialog(view, controls, self._dialog.results(jobs))
            rendered.regions.insert(0, body)
        return rendered


def _cards(*cards: Any) -> Any:
    return list(cards) or html.P("Choose a preset or a method to see charts.", className="empty")


def _page(
    workspace: Workspace,
    side: Any,
    predictions: Any,
    toolbar: Any,
    settings: Any,
    cards: Any,
    stepper: Any,
) -> Any:
    note = html.P(workspace.note, className="data-note") if workspace.note else None
    fold = button("Observations and models", "fold", kind="fold", aria_expanded="false")
    main = html.Main([predictions, toolbar, settings, note, cards, stepper])
    return html.Div([html.Aside([fold, side]), main], className="board")


def _chart_state(evaluation: Evaluation) -> ChartState:
    card, results, content = evaluation.card, evaluation.results, evaluation.content
    waiting = joined(dict.fromkeys(results.waiting)) if results.waiting else ""
    state = ChartState(
        state="pending" if waiting else "ready" if content else "error",
        progress=results.fraction,
        waiting=waiting and f"Working on {waiting}…",
    )
    if content:
        state["chart"] = Chart(
            signature=evaluation.signature,
            figure=content.figure,
            title=card.spec.question(card.context),
            sentence=content.sentence,
            footer=content.footer,
        )
    elif results.due:
        state["chart"] = None
    return state
