"""What a report holds, and the tasks that it takes."""

import platform
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from ... import explain
from ...explain import InputError
from ...explain.methods.helpers.pooling import MIN_ROWS
from ...explain.methods.prediction import prediction
from ...explain.methods.track_record import track_record
from ...explain.versions import installed_version
from ..catalog.spec import Call, Content, call
from ..compute.cards import Card, card_for, cards_for, evaluate
from ..compute.jobs import Job
from ..compute.query import Query, QueryResults
from ..compute.task import works
from ..figures.builder import Canvas
from ..formatting.json_values import FrozenDict
from ..formatting.labelled_result import LabelledResult
from ..state.observations import Observation, resolve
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
        threshold=view.threshold,
        wanted=view.wanted,
        sensitive=view.sensitive,
        table=view.table,
        cohort=view.cohort,
        versus=view.versus,
        weights=view.weights,
        exposure=view.exposure,
        groups=view.groups,
        cohorts=view.cohorts,
        saved={name: values for name, values in view.saved.items() if name in on},
    )


def unedited(view: View, observation: Observation) -> Observation:
    return resolve(view.workspace, observation.name, {}, view.saved)


def _first_page_queries(view: View) -> dict[str, Query]:
    """The first pages are for people who should never have to meet log-odds or factors."""
    plain, classes = replace(view, scale="usual"), view.workspace.classes
    # Of several classes, the page is about the wanted one, unless a threshold belongs to another.
    about_wanted = len(classes) > 2 and view.wanted is not None and view.threshold is None
    page = replace(plain, target_class=view.wanted) if about_wanted else plain

    def query(name: str, asked: Call, of: View = page, on: Any = view.shown) -> dict[str, Query]:
        return {name: Query(of, {name: asked}, on, aggregated=True)}

    answer = call(explain.decision if classes else prediction)
    edited = [unedited(view, observation) for observation in view.shown if observation.changed]
    queries = {
        **query("reasons", call(explain.shapley)),
        **query("explained", call(explain.shapley), plain),
        # The model is judged on the whole table. Among the accepted it would spot no bad case.
        **query("quality", call(explain.performance), replace(page, cohort=""), (None,)),
        **query("record", call(track_record), replace(page, cohort="")),
        **query("unedited", answer, on=edited),
        **(query("decision", answer) if classes else {}),
        "ways": card_for(plain, "counterfactuals", aggregated=True).query,
    }
    # Whether a variable counted shows neither inside a group nor among rows that share its value.
    whole = replace(page, groups=FrozenDict(), cohort="")
    for name in (name for name in view.sensitive if name in view.workspace.variables):
        others = tuple(other for other in view.workspace.variables if other != name)
        alone = call(explain.counterfactuals, fixed=others, count=1)
        queries |= query("sensitive", call(explain.shapley), whole)
        queries |= query(f"alone {name}", alone, whole)
    return queries


class ReportPlan:
    """A report that has been asked for. It can be made once the jobs for its `works` are done."""

    def __init__(self, view: View) -> None:
        if not view.workspace.models:
            raise InputError("This workspace has no model on the board.")
        for observation in view.shown:
            if observation.errors:
                raise InputError(" ".join(observation.errors.values()))
        self._view = view = _reported(view)
        self._cards = [card for key in view.methods for card in cards_for(view, key, True)]
        self._queries = _first_page_queries(view)
        queries = [*self._queries.values(), *(card.query for card in self._cards)]
        self.works = works(view.workspace, (task for query in queries for task in query.tasks))

    def made(self, jobs: Mapping[Hashable, Job]) -> Report:
        found = {name: query.results(jobs) for name, query in self._queries.items()}
        problems = {name: results.messages(self._view.models) for name, results in found.items()}
        if not found["reasons"].answered:
            # This goes to whoever asked, and into no file, so it gives the models' own words.
            failed = replace(self._queries["reasons"], aggregated=False).results(jobs)
            raise InputError(" ".join(failed.messages(self._view.models)))
        self._require_crowds(found, jobs)
        charts = [
            Chart(made.card, made.content, made.problems, snippet(made.card))
            for made in evaluate(self._cards, [CANVAS] * len(self._cards), jobs)
        ]
        versions = {"Python": platform.python_version()} | {n: _version(n) for n in _LIBRARIES}
        findings = {name: results.answers[name] for name, results in found.items()}
        return Report(self._view, findings, problems, charts, versions, date.today().isoformat())

    def _require_crowds(
        self, found: Mapping[str, QueryResults], jobs: Mapping[Hashable, Job]
    ) -> None:
        """Refuse cohorts and weights under which a mean would be little else than one row."""
        view = self._view
        if (view.weights or view.exposure) and not found["record"].answered:
            raise InputError(" ".join(found["record"].messages(view.models)))
        for results in [found["reasons"], *(card.query.results(jobs) for card in self._cards)]:
            for result in (s.result for series in results.answers.values() for s in series):
                if result.cohort and result.rows_given - result.rows_left_out < MIN_ROWS:
                    raise InputError(
                        f"A report needs cohorts of at least {MIN_ROWS} rows, so that no single "
                        "row is shown. Widen the cohort."
                    )


def _version(name: str) -> str:
    return installed_version(name) or "not installed"
