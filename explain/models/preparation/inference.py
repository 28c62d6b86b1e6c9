"""Working out a model's preparation from its files, the table and the target, and checking it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.variables import match_names
from ...errors import InputError, listed
from ..model import Model
from . import codes, evidence, fills, mends, refinements, scaling
from .drafts import drafts
from .names import Names, loosely
from .plan import Entry, Phase, Plan
from .saved_parts import part_orders
from .slips import refuse_slips
from .steps import Preparation, PreparationNeededError, TargetError
from .target import fit_target, saved_classes
from .trial import Outcome, Trial

_MAX_TARGETS = 40


def infer(
    model: Model,
    table: pd.DataFrame,
    y: pd.Series | None,
    columns: Sequence[str] | None,
    guess: bool,
    ordered: bool,
) -> Preparation:
    """The preparation, or else an error that says what is open.

    `columns` are the inputs of a model without names. `ordered` says that the caller vouches for
    the table's order of columns, unless the evidence speaks against it.
    """
    target = str(y.name) if y is not None and str(y.name) in table else None
    if target and isinstance(model.inputs, tuple) and loosely(target) in map(loosely, model.inputs):
        # Whether the model truly uses its target is for the caller to judge.
        y = target = None
    trial, names = Trial(model, table, y), Names(table, model.parts, target)
    outcome = _best(trial, names, columns)
    plan = outcome.plan
    if plan.unresolved == model.inputs and not model.parts:
        raise InputError(_question(outcome, names))
    if not (plan.unresolved or plan.is_arbitrary):
        outcome = _refined(outcome, names, guess, not ordered)
        plan = _judged_choice(outcome, ordered)
        outcome = outcome if not plan.is_arbitrary else trial.outcome(plan)
    if plan.unresolved or plan.is_arbitrary or _is_open(outcome):
        raise PreparationNeededError(_question(outcome, names), _finished(plan, model), False)
    is_known = y is not None and set(y.dropna().unique()) <= set(model.classes)
    fit = None if is_known else outcome.target
    saved = [saved_classes(model, None)] if y is None else []
    settled = plan.plus(*filter(None, [*saved, _threshold(model)]))
    whole = settled.plus(*fit.entries) if fit else settled
    preparation = _finished(whole, model)
    if fit and fit.problem and not (guess and fit.maps_target):
        if settled.guesses and not guess:
            raise _guess_error(_finished(settled, model), outcome)
        raise TargetError(fit.problem, preparation if fit.maps_target else None)
    if preparation.guesses and not guess:
        raise _guess_error(preparation, outcome)
    return preparation


def _as_plan(preparation: Preparation) -> Plan:
    entries = [Entry(Phase.TEXT, (), line.text, "") for line in preparation.lines if line.targets]
    return Plan(tuple(entries), preparation.inputs)


def check(model: Model, table: pd.DataFrame, preparation: Preparation) -> None:
    """Refuse given steps whose numbers the model's own evidence rejects."""
    refuse_slips(model, table, preparation)
    outcome = Trial(model, table, None).outcome(_as_plan(preparation))
    if outcome.contradictions:
        raise PreparationNeededError(_contradiction(outcome), preparation, False)


def well_predicted(model: Model, table: pd.DataFrame, preparation: Preparation) -> list[str]:
    """The columns that the preparation does not read, and that the model's outputs follow."""
    used, trial = preparation.table_columns(table.columns), Trial(model, table, None)
    outcome, found = trial.outcome(_as_plan(preparation)), []
    for name in [] if outcome.error else [n for n in table if n not in used][-_MAX_TARGETS:]:
        y = trial.table[name].iloc[trial.predicted[outcome.rows]]
        fit = fit_target(model, y, outcome.outputs)
        if not fit.problem and pd.Series(fit.truth).nunique() > 1:
            skill = 1 - np.nanmean(fit.losses(outcome.outputs))
            found += [name] if skill > (0.025 if model.classes else 0.1) else []
    return found


def _guess_error(preparation: Preparation, outcome: Outcome) -> PreparationNeededError:
    score = f" With this guess the model has {outcome.score}." if outcome.score else ""
    reason = f"The files do not hold the whole way from the table to the model.{score}"
    return PreparationNeededError(reason, preparation, True)


def _candidates(trial: Trial, names: Names, columns: Sequence[str] | None) -> Iterator[Outcome]:
    known = set()
    for order in part_orders(trial.model.parts):
        for text_as_is in (True, False):
            fresh = []
            for plan in drafts(trial, names, order, columns, text_as_is):
                key = (tuple(entry.text for entry in plan.entries), plan.inputs, plan.choice)
                fresh.append(outcome := trial.outcome(plan))
                if key not in known:
                    known.add(key)
                    yield outcome
            # Text is numbered only for a model that does not take it as it is.
            if not names.texts or any(_takes_its_text(outcome, names) for outcome in fresh):
                break


def _takes_its_text(outcome: Outcome, names: Names) -> bool:
    plan, model = outcome.plan, outcome.trial.model
    known = all(j in model.levels for j, name in enumerate(plan.inputs) if name in names.texts)
    return not plan.unresolved and ((known and not plan.entries) or not outcome.error)


def _best(trial: Trial, names: Names, columns: Sequence[str] | None) -> Outcome:
    outcomes = list(_candidates(trial, names, columns))
    fewest = min(len(outcome.plan.unresolved) for outcome in outcomes)
    outcomes = [outcome for outcome in outcomes if len(outcome.plan.unresolved) == fewest]
    if fewest or len(outcomes) == 1:
        return outcomes[0]
    working = [outcome for outcome in outcomes if not outcome.error]
    if not working:
        # Its failure is best explained on the table as it is.
        return min(
            outcomes,
            key=lambda o: (
                not o.plan.used_parts,
                o.plan.guesses if trial.model.seen and o.plan.guesses == 0 else 1,
            ),
        )
    # A saved part that fits needs nothing more, so one that is left out is set against the others
    # as they stand, and a guessed scaler must beat it clearly.
    mended = [
        mends.mended(o if o.plan.used_parts or len(working) > 40 else scaling.rescaled(o))
        for o in working
    ]
    return max(mended, key=_merit)


def _merit(outcome: Outcome) -> float:
    plan = outcome.plan
    merit = 0.04 * len(plan.used_parts) - 0.01 * min(plan.guesses, 4) - len(outcome.contradictions)
    merit += 0.03 * (plan.choice is not None and plan.choice[0] == "files")
    merit -= 0.04 * any(entry.phase == Phase.SCALING for entry in plan.entries)
    for taker in {comparison.taker for comparison in outcome.comparisons}:
        distances = [
            c.distance for c in outcome.comparisons if c.taker == taker and c.distance is not None
        ]
        merit -= (0.05 if taker else 0.5) * sum(distances) / (len(distances) or 1)
    if outcome.skill is None:
        return (
            merit
            - 0.02 * max(outcome.favours_scaling, 0)
            - 0.02 * _overscaled(outcome)
            - scaling.is_saturated(outcome)
        )
    merit -= 0.05 * mends.is_off_centre(outcome)
    return merit + max(outcome.skill, -1) + 0.01 * outcome.skill


def _overscaled(outcome: Outcome) -> float:
    """How clearly coefficients speak for the columns as they were before a saved scaler."""
    before = {c.column: c.given for c in reversed(outcome.comparisons) if c.taker}
    pairs = [
        (c.seen.weight, before[c.column])
        for c in outcome.comparisons
        if c.seen.weight and c.column in before and not c.taker
    ]
    ratio = evidence.weights_favour_scaling(
        [w for w, _ in pairs], [g.values.std() if len(g.values) else 0 for _, g in pairs]
    )
    return max(-ratio, 0)


def _refined(outcome: Outcome, names: Names, guess: bool, is_file: bool) -> Outcome:
    if is_file or outcome.plan.used_parts:
        outcome = fills.with_words_for_gaps(refinements.with_aliases(outcome, names), names)
    outcome = refinements.placed_categories(outcome, names)
    as_drafted, outcome = outcome, mends.mended(scaling.rescaled(outcome))
    shows_little = outcome.plan.choice and outcome.distance is None and not outcome.error
    if shows_little and outcome is not as_drafted:
        outcome = max(outcome, refinements.with_best_order(as_drafted), key=lambda o: o.skill or 0)
    outcome = refinements.with_best_dummy_order(outcome)
    start = outcome.plan
    outcome = refinements.with_alternatives(outcome)
    # Fills are judged once the codes are right, and may then make more rows tell the codes.
    coded = codes.with_best_codes(outcome)
    outcome = fills.with_fills(coded, names, guess, is_file)
    outcome = outcome if outcome is coded else codes.with_best_codes(outcome)
    if outcome.plan is not start and any(e.phase == Phase.SCALING for e in start.entries):
        again = scaling.rescaled(outcome.trial.outcome(outcome.plan.without(Phase.SCALING)))
        outcome = again if any(e.phase == Phase.SCALING for e in again.plan.entries) else outcome
    if shows_little and not outcome.error:
        outcome = refinements.with_best_order(outcome)
    if mends.is_off_centre(outcome):
        other = mends.centred(outcome.trial.outcome(outcome.plan.without(Phase.SCALING)))
        outcome = other if other and other.gain_over(outcome)[1] > refinements.CLEAR else outcome
    return refinements.with_booster_settings(outcome, names)


def _judged_choice(outcome: Outcome, ordered: bool) -> Plan:
    """For a model without names, with what speaks for its columns."""
    plan = outcome.plan
    if plan.choice is None or plan.choice[1]:
        return plan
    distance, skill = outcome.distance, outcome.skill
    reasons = ["their values are like those that were fitted on"] * (
        distance is not None and distance < 2 * evidence.CLOSE
    )
    reasons += [f"the model then has {outcome.score}"] * (skill is not None and skill > 0.05)
    agreed = plan.choice[0] == "files" and (bool(reasons) or ordered or len(plan.inputs) == 1)
    named = isinstance(outcome.trial.model.inputs, tuple)
    why = (
        "The model's names are not the table's. " if named else "The model's inputs have no names. "
    )
    why += (
        f"These fit, because {' and '.join(reasons)}."
        if reasons
        else "These are as many, but nothing confirms their order."
    )
    unfounded = plan.choice[0] == "guess" and not reasons and skill is not None
    return replace(plan, choice=("files" if agreed else "guess", why), is_arbitrary=unfounded)


def _is_open(outcome: Outcome) -> bool:
    """Whether the evidence still rejects what the model would be given."""
    if outcome.contradictions:
        return True
    if outcome.plan.entries and outcome.error:
        return True
    if outcome.distance is not None or not outcome.trial.model.seen or outcome.error:
        return False
    fit = outcome.target
    if fit and fit.problem and not fit.maps_target and outcome.skill is not None:
        # Wild numbers are the target's fault only if they follow it, and the inputs look right.
        agreement = pd.Series(outcome.outputs[:, 0]).corr(pd.Series(fit.truth), method="spearman")
        return not agreement > 0.3 or outcome.favours_scaling > 0
    if outcome.skill is not None and not scaling.is_linear(outcome):
        # No scaler has helped, so it is simply a poor network.
        return False
    hopeless = outcome.skill is not None and outcome.skill < -0.3
    return (scaling.is_saturated(outcome) and (hopeless or outcome.favours_scaling > 0)) or (
        hopeless and (outcome.favours_scaling > scaling.CLEAR_WEIGHTS or outcome.plan.guesses > 0)
    )


def _question(outcome: Outcome, names: Names) -> str:
    plan, model = outcome.plan, outcome.trial.model
    nameless = plan.unresolved and all(re.fullmatch(r"input \d+", n) for n in plan.unresolved)
    if nameless or plan.is_arbitrary:
        return (
            f"The model was fitted on {len(plan.unresolved or plan.inputs)} unnamed columns, "
            "but the data has "
            f"{len(names.predictors)}, and nothing shows which it takes. Name them, in order."
        )
    if plan.unresolved:
        try:
            match_names(
                [n for n in names.table if n not in plan.inputs], plan.unresolved, "The data"
            )
        except InputError as error:
            return str(error).replace("Add it by name.", "Add it, or give its formula.")
        return (
            f"The model takes {listed(plan.unresolved)} as a number, which the data does not hold."
        )
    if outcome.contradictions:
        return _contradiction(outcome)
    if outcome.error:
        return str(outcome.error)
    sign = "is all but certain of every row" if model.classes else "predicts far from the target"
    return f"On these columns the model {sign}, so it was probably fitted on them in another form."


def _contradiction(outcome: Outcome) -> str:
    first, *others = outcome.contradictions
    more = (
        f" The same goes for {listed(dict.fromkeys(c.column for c in others), 4)}."
        if others
        else ""
    )
    return (
        f"In “{first.column}”, {first.taker or 'the model'} "
        f"{evidence.describe(first.seen, first.given)}.{more}"
    )


def _threshold(model: Model) -> Entry | None:
    for part in model.parts if len(model.classes) == 2 and model.scale == "probability" else ():
        keys = (
            part.keys
            if part.kind == "mapping"
            else [part.key if "/" in part.label else "threshold"]
        )
        for key, value in zip(
            keys, part.values if part.kind in ("mapping", "number") else (), strict=False
        ):
            if (
                re.search(r"(?i)thresh|cut_?off", f"{key} {part.key * (len(keys) == 1)}")
                and isinstance(value, float)
                and 0 < value < 1
            ):
                title = f"Decide for the second class from the chance in {part.label}"
                return Entry(Phase.OUTPUT, (), f"threshold({value!r})", title, parts=(part.label,))
    return None


def _finished(plan: Plan, model: Model) -> Preparation:
    used, left_out = plan.used_parts, []
    files = {label.partition("/")[0] for label in used}
    for part in (part for part in model.parts if part.label not in used):
        file = part.label.partition("/")[0]
        if part.kind in ("scaler", "imputer", "transformer", "encoder"):
            left_out.append(
                f"{part.label} was left out: the model's inputs do not fit its {part.what}."
            )
        elif part.kind == "other":
            left_out.append(f"{part.label} was left out: {part.what.rstrip('.')}.")
        elif file not in files and file == part.label:
            left_out.append(f"{file} was left out: nothing in it fits the table or the model.")
    return plan.preparation(left_out)
