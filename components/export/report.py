"""What a report holds, and the questions that it takes."""

import platform
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from ... import explain
from ...explain import InputError
from ...explain.methods.shapley import shapley_steps
from ..catalog.spec import Content, call
from ..compute.cards import Card, CardResults, card_for, progress_of, shared_span
from ..compute.jobs import Job, Work
from ..compute.task import questions
from ..figures.builder import Canvas
from ..formatting.labelled_result import LabelledResult
from ..state.view import View
from .snippets import snippet

#: Fits between the margins of A4 and of US Letter.
CANVAS = Canvas(680, 260, 12)
_LIBRARIES = ("whyboard", "scikit-learn", "xgboost", "lightgbm", "numpy", "pandas")


@dataclass(frozen=True)
class Chart:
    card: Card
    #: None where it could not be made.
    content: Content | None
    problems: list[str]
    python: str


@dataclass(frozen=True)
class Report:
    view: View
    #: For the first pages, by name: a series for each observation and model that has answered.
    findings: Mapping[str, list[LabelledResult[Any]]]
    problems: Mapping[str, list[str]]
    charts: list[Chart]
    versions: Mapping[str, str]
    day: str
    #: Everything random on the board uses the library's default.
    seed: int = 0


class ReportPlan:
    """A report that has been asked for. It can be made once the jobs for its `works` are done."""

    def __init__(self, view: View) -> None:
        if not view.workspace.models:
            raise InputError("This workspace has no model on the board.")
        for observation in view.shown:
            if observation.errors:
                raise InputError(" ".join(observation.errors.values()))
        self._view = view = replace(view, enlarged="", presenting=False, dialog="", page="board")
        self._cards = [card_for(view, key) for key in view.methods]
        # The first pages are for people who should never have to meet log-odds.
        plain = replace(view, log_odds=False)
        self._asked = {
            "reasons": questions(plain, call(shapley_steps), view.shown),
            "ways": card_for(plain, "counterfactuals").questions["ways"],
            "near": questions(plain, call(explain.neighbours), view.shown),
            "quality": questions(plain, call(explain.performance), [None]),
        }
        groups = [*self._asked.values(), *(g for c in self._cards for g in c.questions.values())]
        self.works: dict[Hashable, Work] = {q.key: q.work for group in groups for q in group}

    def made(self, jobs: Mapping[Hashable, Job]) -> Report:
        found = {name: progress_of({name: own}, jobs) for name, own in self._asked.items()}
        problems = {name: own.messages(self._view.models) for name, own in found.items()}
        if not found["reasons"].answered:
            raise InputError(" ".join(problems["reasons"]))
        progresses = [card.progress(jobs) for card in self._cards]
        spans = shared_span(self._cards, progresses)
        charts = [
            self._chart(card, progress, replace(CANVAS, shared=span))
            for card, progress, span in zip(self._cards, progresses, spans, strict=True)
        ]
        versions = {"Python": platform.python_version()} | {n: _version(n) for n in _LIBRARIES}
        findings = {name: own.answers[name] for name, own in found.items()}
        return Report(self._view, findings, problems, charts, versions, date.today().isoformat())

    def _chart(self, card: Card, progress: CardResults, canvas: Canvas) -> Chart:
        problems = progress.messages(self._view.models)
        made = card.content(progress, canvas) if progress.answered else None
        if isinstance(made, str):
            return Chart(card, None, [made, *problems], snippet(card))
        return Chart(card, made, problems, snippet(card))


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "not installed"
