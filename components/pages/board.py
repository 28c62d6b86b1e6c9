"""The board page: its parts put together for one view."""

import threading
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cachetools import LRUCache
from dash import html

from ...explain.methods.prediction import prediction, row_predictions
from ..catalog.spec import Content, call
from ..compute.cards import Card, CardResults, card_for, progress_of, shared_span
from ..compute.jobs import Job
from ..compute.task import Task, questions
from ..figures.builder import Canvas
from ..formatting.phrases import joined
from ..state.view import View
from . import card_grid, headline
from .card import card as card_region
from .controls import Controls, button
from .regions import Region
from .sidebar import sidebar


@dataclass(frozen=True)
class Window:
    """The room that a browser has for the cards, in pixels."""

    width: float
    height: float


class ContentCache:
    """Cards' contents by signature, so that polling rebuilds nothing."""

    def __init__(self) -> None:
        self._known: LRUCache[str, Content | str] = LRUCache(96)
        self._lock = threading.Lock()

    def of(self, card: Card, progress: CardResults, canvas: Canvas) -> tuple[str, Content | str]:
        signature = card.signature(progress, canvas)
        with self._lock:
            content = self._known.get(signature)
        if content is None:
            content = card.content(progress, canvas)
            with self._lock:
                self._known[signature] = content
        return signature, content


class Board:
    def __init__(self, view: View) -> None:
        self.view = view
        keys = (view.enlarged,) if view.enlarged else view.methods
        self.cards = [card_for(view, key) for key in keys]
        self.predictions = {"prediction": questions(view, call(prediction), view.shown)}
        finding = view.dialog == "rows"
        self.rows = {
            "rows": questions(replace(view, log_odds=False), call(row_predictions), [None])
            if finding
            else []
        }

    def questions(self) -> Iterator[Task]:
        for asked in (self.rows, self.predictions, *(card.questions for card in self.cards)):
            for group in asked.values():
                yield from group

    def coming(self) -> Iterator[Task]:
        """Those of the next card in a presentation, so that it is ready by its turn."""
        view = self.view
        later = view.methods[view.methods.index(view.enlarged) + 1 :] if view.presenting else ()
        for key in later[:1]:
            for group in card_for(view, key).questions.values():
                yield from group

    def render(
        self,
        jobs: Mapping[Hashable, Job],
        window: Window,
        controls: Controls,
        contents: ContentCache,
    ) -> tuple[Region, dict[str, dict[str, Any]]]:
        """The page, and for each card its state and chart."""
        view = self.view
        progresses = [card.progress(jobs) for card in self.cards]
        extents = shared_span(self.cards, progresses)
        spans = card_grid.spans([card.width for card in self.cards], window.width)
        regions, states = [], {}
        for card, progress, extent, span in zip(
            self.cards, progresses, extents, spans, strict=True
        ):
            canvas = card_grid.canvas_for(span, window.width, window.height, bool(view.enlarged))
            canvas = card_grid.slide_canvas(canvas, window.height) if view.presenting else canvas
            canvas = replace(canvas, shared=extent)
            due = not progress.waiting or progress.overdue
            problems = progress.messages(view.models) if due else []
            signature, content = "", None
            if due and progress.answered:
                signature, made = contents.of(card, progress, canvas)
                if isinstance(made, str):
                    problems.insert(0, made)
                else:
                    content = made
            regions.append(card_region(view, card, controls, span, content, signature, problems))
            states[card.method.key] = _state(card, progress, content, signature, due)

        def cards(*slots: Any) -> Any:
            return list(slots) or html.P(
                "Choose a preset or a method to see charts.", className="empty"
            )

        def page(side: Any, predictions: Any, toolbar: Any, grid: Any, stepper: Any) -> Any:
            note = (
                html.P(view.workspace.note, className="data-note") if view.workspace.note else None
            )
            fold = button("Observations and models", "fold", kind="fold", aria_expanded="false")
            main = html.Main([predictions, toolbar, note, grid, stepper])
            return html.Div([html.Aside([fold, side]), main], className="board")

        parts = [
            sidebar(view, controls),
            headline.predictions(view, progress_of(self.predictions, jobs)),
            headline.toolbar(view, controls),
            Region("cards", None, cards, regions, "cards"),
            headline.stepper(view),
        ]
        return Region("page", ("board", view.workspace.revision), page, parts), states


def _state(
    card: Card, progress: CardResults, content: Content | None, signature: str, due: bool
) -> dict[str, Any]:
    state: dict[str, Any] = {
        "state": "pending" if progress.waiting else "ready" if content else "error",
        "progress": progress.fraction,
        "waiting": f"Working on {joined(dict.fromkeys(progress.waiting))}…"
        if progress.waiting
        else "",
    }
    if content:
        title = card.method.question(card.context)
        words = {"title": title, "sentence": content.sentence, "footer": content.footer}
        state["chart"] = {"signature": signature, "figure": content.figure, **words}
    elif due:
        state["chart"] = None
    return state
