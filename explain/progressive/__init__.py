"""A rough result early, and then ever better ones.

A method first runs as usual. Only if that proves slow is it stopped, answered from a sample or a
smaller budget, and started again, so quick work costs nothing more.
"""

import inspect
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from ..errors import InputError
from ..explainer import Explainer
from ..methods.ale import ale
from ..methods.associations import associations
from ..methods.break_down import break_down
from ..methods.challenge import challenge
from ..methods.counterfactuals import counterfactuals
from ..methods.difference import difference, difference_steps
from ..methods.drift import drift, drift_steps
from ..methods.fairness import fairness
from ..methods.fairness_reasons import fairness_reasons, fairness_reasons_steps
from ..methods.findings import findings, findings_steps
from ..methods.helpers.noise import margin
from ..methods.importance import importance, importance_steps
from ..methods.interactions import interactions
from ..methods.leave_one_out import leave_one_out
from ..methods.lime import lime
from ..methods.local_dependence import local_dependence
from ..methods.neighbours import neighbours
from ..methods.oscillations import oscillations
from ..methods.partial_dependence import partial_dependence
from ..methods.partial_dependence_2d import partial_dependence_2d
from ..methods.profile_evidence import profile_evidence
from ..methods.shapley import shapley, shapley_steps
from ..methods.shapley_values import shapley_values, shapley_values_steps
from ..methods.weak_segments import weak_segments
from ..results import Importance, Result, Shapley, ShapleyValues
from ..results.base import FirstAnswer
from ..results.drift import Drift
from ..results.fairness import FairnessReasons
from . import budget_plans, sample_plans
from .budget_plans import OnBudget
from .rounds import OnSample, rounds, widened, with_errors
from .sample_plans import Arguments
from .stopwatch import Stopwatch, TooSlowError

#: Work that is expected to take more seconds than this gets a first answer.
PATIENCE_SECONDS = 0.5
Function = Callable[..., Any]
Plan = OnSample | OnBudget | None

log = logging.getLogger(__name__)

#: Each takes its method's arguments, and ends with its method's result.
_STEPS: Mapping[Function, Callable[..., Iterator[Any]]] = {
    difference: difference_steps,
    drift: drift_steps,
    fairness_reasons: fairness_reasons_steps,
    findings: findings_steps,
    importance: importance_steps,
    shapley: shapley_steps,
    shapley_values: shapley_values_steps,
}
#: What to do where a method's result, or the first of its steps, is slow to come.
PLANS: Mapping[Function, Callable[[Explainer, Arguments], Plan]] = {
    ale: sample_plans.ale,
    associations: sample_plans.associations,
    break_down: sample_plans.break_down,
    challenge: budget_plans.review,
    counterfactuals: budget_plans.counterfactuals,
    drift: budget_plans.drift,
    fairness: budget_plans.review,
    importance: sample_plans.importance,
    interactions: sample_plans.interactions,
    leave_one_out: sample_plans.leave_one_out,
    lime: budget_plans.lime,
    local_dependence: sample_plans.local_dependence,
    neighbours: budget_plans.neighbours,
    oscillations: sample_plans.oscillations,
    partial_dependence: sample_plans.partial_dependence,
    partial_dependence_2d: sample_plans.partial_dependence_2d,
    profile_evidence: sample_plans.profile_evidence,
    shapley: budget_plans.shapley,
    shapley_values: budget_plans.shapley_values,
    weak_segments: budget_plans.review,
}


def successive_results(function: Function, *given: Any, **options: Any) -> Iterator[Any]:
    """The last is `function(*given, **options)`. Estimates before it have a `first_answer`."""
    steps = _steps(function, given, options)
    if function in PLANS:
        call = _Call(function, given, options)
        # Setting up a fast path is needed either way, and says nothing of the pace.
        call.ex.engine.path()
        watch = Stopwatch(PATIENCE_SECONDS, cache(lambda: call.plan() is not None))
        try:
            first = [watch.run(partial(next, steps), show_progress=True)]
        except TooSlowError:
            first, steps = [], _steps(function, given, options)
        try:
            yield from first or first_answers(function, *given, seconds=watch.expected, **options)
        except Exception:
            log.exception("A first answer failed, so the full one must be waited for")
    yield from steps


def first_answers(
    function: Function, *given: Any, seconds: float, sample_seed: int = 0, **options: Any
) -> Iterator[Result]:
    """Rough results of a call that takes about so many `seconds`. There may be none."""
    call = _Call(function, given, options)
    # A sample may lack what the method needs. Whether all rows do is for the method to say.
    with suppress(InputError):
        if isinstance(plan := call.plan(), OnSample):
            yield from map(_marked, rounds(call.run, call.ex, plan, seconds, sample_seed))
        elif plan:
            yield _marked(plan.answer(call.run))


class _Call:
    def __init__(self, function: Function, given: tuple[Any, ...], options: Arguments) -> None:
        self._function, self._given, self._options = function, given[1:], options
        self.ex: Explainer = given[0]

    def plan(self) -> Plan:
        plan = PLANS[self._function](self.ex, self._arguments())
        return None if isinstance(plan, OnSample) and not plan.saves_time(self.ex) else plan

    def run(self, ex: Explainer, **changes: Any) -> Any:
        return self._function(ex, **(self._arguments() | changes))

    def _arguments(self) -> dict[str, Any]:
        bound = inspect.signature(self._function).bind(self.ex, *self._given, **self._options)
        bound.apply_defaults()
        return dict(list(bound.arguments.items())[1:])


def _steps(function: Function, given: tuple[Any, ...], options: Arguments) -> Iterator[Any]:
    if function not in _STEPS:
        yield function(*given, **options)
        return
    # Whether a step is the last shows only afterwards, and then it comes again without its mark.
    for step in _STEPS[function](*given, **options):
        yield (marked := _marked(step))
    if marked is not step:
        yield step


def _marked(result: Any) -> Any:
    """For the results that have errors of their own."""
    if isinstance(result, Importance):
        noise = result.noise["importance"]
        return with_errors(replace(result, related=None), widened(noise.errors, noise.freedom))
    if isinstance(result, Shapley) and not result.exact:
        reach = margin(result.table["std_error"].max(), freedom=result.samples - 2)
        return replace(result, first_answer=FirstAnswer(f"{result.samples:,} samples", reach))
    if isinstance(result, Drift | FairnessReasons) and not result.first_answer:
        error = result.pair_error if isinstance(result, Drift) else result.sampling_error
        return replace(result, first_answer=FirstAnswer("a sample of pairs of rows", 2 * error))
    if isinstance(result, ShapleyValues) and result.rows_covered < result.rows_asked:
        sizes, weights = result.additive().table.abs(), result.weights
        variance = weights.shares**2 @ (sizes - weights.mean(sizes)).to_numpy() ** 2
        reach = margin(variance.max() ** 0.5, freedom=result.rows_covered - 1)
        basis = f"{result.rows_covered:,} rows’ values"
        return replace(result, first_answer=FirstAnswer(basis, reach + 2 * result.typical_error))
    return result
