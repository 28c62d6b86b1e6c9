"""What a report holds, and the tasks that it takes."""

import platform
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

from ... import explain
from ...explain import InputError
from ...explain.versions import installed_version
from ..catalog.spec import Content, call
from ..compute.cards import Card, card_for, evaluate
from ..compute.jobs import Job
from ..compute.query import Query
from ..compute.task import works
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
    problems: Sequence[str]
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


def _reported(view: View) -> View:
    """The parts of a view that a report may tell. Any other part stays out of its address."""
    on = view.observations
    return View(
        workspace=view.workspace,
        observations=on,
        models=view.models,
        variable=view.variable,
        methods=view.methods,
        target_class=view.target_class,
        editing=on[0],
        edits={name: values for name, values in view.edits.items() if name in on},
        options=view.options,
        scale=view.scale,
        saved={name: values for name, values in view.saved.items() if name in on},
    )


class ReportPlan:
    """A report that has been asked for. It can be made once the jobs for its `works` are done."""

    def __init__(self, view: View) -> None:
        if not view.workspace.models:
            raise InputError("This workspace has no model on the board.")
        for observation in view.shown:
            if observation.errors:
                raise InputError(" ".join(observation.errors.values()))
        self._view = view = _reported(view)
        self._cards = [card_for(view, key, aggregated=True) for key in view.methods]
        # The first pages are for people who should never have to meet log-odds.
        plain = replace(view, scale="usual")
        query = partial(Query, plain, aggregated=True)
        self._queries = {
            "reasons": query({"reasons": call(explain.shapley)}, view.shown),
            "ways": card_for(plain, "counterfactuals", aggregated=True).query,
            "near": query({"near": call(explain.neighbours)}, view.shown),
            "quality": query({"quality": call(explain.performance)}),
        }
        queries = [*self._queries.values(), *(card.query for card in self._cards)]
        self.works = works(view.workspace, (task for query in queries for task in query.tasks))

    def made(self, jobs: Mapping[Hashable, Job]) -> Report:
        found = {name: query.results(jobs) for name, query in self._queries.items()}
        problems = {name: results.messages(self._view.models) for name, results in found.items()}
        if not found["reasons"].answered:
            # This goes to whoever asked, and into no file, so it gives the models' own words.
            failed = replace(self._queries["reasons"], aggregated=False).results(jobs)
            raise InputError(" ".join(failed.messages(self._view.models)))
        charts = [
            Chart(made.card, made.content, made.problems, snippet(made.card))
            for made in evaluate(self._cards, [CANVAS] * len(self._cards), jobs)
        ]
        versions = {"Python": platform.python_version()} | {n: _version(n) for n in _LIBRARIES}
        findings = {name: results.answers[name] for name, results in found.items()}
        return Report(self._view, findings, problems, charts, versions, date.today().isoformat())


def _version(name: str) -> str:
    return installed_version(name) or "not installed"
