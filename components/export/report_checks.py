"""The sections of a report's first page on how far its answer can be trusted."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...explain.data.variables import level_text
from ...explain.results import Performance, TrackRecord
from ..formatting import units
from ..formatting.phrases import counted, joined
from .report_case import Case, Section, class_text, short, value_text

#: Of more other models than this, the rest are counted.
MAX_MODELS = 5


def comparison(case: Case) -> Section:
    result, workspace = case.reasons, case.view.workspace
    source = f"“{short(workspace.title)}”"
    if len(workspace.tables) > 1 or result.table_name:
        source = f"the table “{short(workspace.table)}” of {source}"
    usable = result.rows_given - result.rows_left_out
    rows = f"a random {result.rows_used:,} of " if result.rows_used < usable else ""
    rows += result.cohort or f"the {counted(usable, 'case')}"
    answer = [f"With {rows} in {source}."]
    if result.rows_left_out:
        left = counted(result.rows_left_out, "case")
        answer.append(f"That leaves out {left} that the model cannot take.")
    if by := [short(label) for label in (result.weighted_by, result.exposure) if label]:
        answer.append(f"Each counts in proportion to its {joined(by)}.")
    answer.append(f"Their average {case.outcome.name} is {case.level(result.baseline)}.")
    record: TrackRecord | None = case.found("record")
    if record and record.oddities:
        values = (
            f"{short(s.variable.label)} ({value_text(s.variable, s.code)})"
            for s in record.oddities[0]
        )
        answer.append(
            f"{'No case of the whole table' if result.cohort else 'None'} has anything like "
            f"{' together with '.join(values)}, so the answer for "
            f"{case.who} is a guess."
        )
    if about := workspace.description.partition(". ")[0].removesuffix("."):
        answer.append(f"They come from this data: “{about}”.")
    facts = {
        "rows": result.rows_used,
        "rows_left_out": result.rows_left_out,
        "table": workspace.table,
        "cohort": result.cohort or None,
        "weights": result.weighted_by or None,
        "exposure": result.exposure or None,
        "average": result.baseline,
        "is_unusual": bool(record.oddities) if record else None,
    }
    return Section(f"Who is {case.who} compared with?", answer, facts)


def quality(case: Case) -> Section:
    question, problems = "How often is the model right?", case.report.problems
    question = question if case.view.workspace.classes else "How close does the model get?"
    overall: Performance | None = case.found("quality")
    if overall is None:
        unknown = ["The data holds no true outcomes, so the model could not be checked."]
        answer = unknown if case.view.workspace.y is None else problems["quality"]
        return Section(question, answer, {"rows": 0})
    answer, facts = (_errors if overall.confusion is None else _hits)(case, overall)
    if overall.is_training:
        answer.append("The model learnt from these same cases, so it will do worse on new ones.")
    facts |= {"rows": overall.rows_used, "is_training": overall.is_training}
    return Section(question, answer, facts)


def _errors(case: Case, overall: Performance) -> tuple[list[str], dict[str, Any]]:
    error, naive, most = overall.metrics["mae"], overall.guess_error, overall.error_bounds[1]
    sizes = [units.sizes(case.outcome, [value]) for value in (error, most, naive)]
    answer = [
        f"On {counted(overall.rows_used, 'case')} with a known outcome, it is off by {sizes[0]} on "
        f"average, and by at most {sizes[1]} in 9 of 10.",
        f"Always guessing the average would be off by {sizes[2]}.",
    ]
    return answer, {"error": error, "error_bound_90": most, "error_of_guessing": naive}


def _hits(case: Case, overall: Performance) -> tuple[list[str], dict[str, Any]]:
    confusion, percent = overall.confusion, units.percent
    assert confusion is not None
    labels = {level_text(label): label for label in case.view.workspace.classes}
    actual, called = confusion.sum(axis=1), confusion.sum(axis=0)
    right, naive = overall.metrics["accuracy"], float(actual.max() / actual.sum())
    answer = [
        f"On {counted(overall.rows_used, 'case')} with a known outcome, {percent(right)} of its "
        f"decisions are right; always saying {case.quoted(labels[actual.idxmax()])} would get "
        f"{percent(naive)}."
    ]
    facts: dict[str, Any] = {"right": right, "right_by_guessing": naive}
    if case.decision and called[name := level_text(case.decision.decision)]:
        facts["right_with_this_decision"] = share = float(confusion.at[name, name] / called[name])
        decided = case.quoted(case.decision.decision)
        answer.append(f"When it says {decided}, as here, it is right {percent(share)} of the time.")
    # Where an outcome is rare, the share of right decisions hides how many of those are missed.
    rare = actual[actual > 0].idxmin()
    if actual[rare] < actual.sum() / 4 and len(labels) == 2:
        facts["rare_class_found"] = share = float(confusion.at[rare, rare] / actual[rare])
        words = case.quoted(labels[rare])
        answer.append(f"It spots {percent(share)} of the cases that really are {words}.")
    return answer, facts


def similar_cases(case: Case) -> Section:
    question, record = f"And for cases like {case.who}?", case.found("record")
    if record is None or record.table.empty:
        answer = "Too few similar cases have a known outcome to tell."
        unknown = case.report.problems["record"] if record is None else [answer]
        return Section(question, unknown, {"rows": 0})
    [means], percent = record.table.to_dict("records"), units.percent
    start = f"On the {means['rows']:,} most similar cases"
    if "right" not in means:
        error = units.sizes(case.outcome, [means["error"]])
        return Section(question, [f"{start}, it is off by {error} on average."], means)
    sentences = [f"{start}, {percent(means['right'])} of its decisions are right."]
    if case.outcome.scale == "probability":
        sentences.append(
            f"It expected {case.quoted(case.outcome.target_class)} for "
            f"{percent(means['predicted'])} of them, and that came true for "
            f"{percent(means['actual'])}."
        )
    return Section(question, sentences, means)


def other_models(case: Case) -> Section:
    question = f"Do other models {'decide the same' if case.decision else 'agree'}?"
    answers = case.answers("decision") if case.decision else case.series
    others = [labelled for labelled in answers if labelled.model != case.model]
    facts = [
        {
            "model": s.model,
            "prediction": s.result.prediction,
            "decision": class_text(getattr(s.result, "decision", None)),
        }
        for s in others
    ]
    failed = [m for m in case.view.models if m not in {s.model for s in answers}]
    unanswered = [f"{joined(map(short, failed))} could not answer."] if failed else []
    if not others:
        return Section(question, unanswered or ["No other model was asked."], {"models": []})
    said = [f"“{short(s.model)}” {_says(case, s.result)}" for s in others]
    if len(said) > MAX_MODELS:
        said[MAX_MODELS - 1 :] = [f"{len(said) - MAX_MODELS + 1} more were asked"]
    answer = [_verdict(case, [s.result for s in others]), f"{joined(said)}.", *unanswered]
    return Section(question, answer, {"models": facts})


def _says(case: Case, result: Any) -> str:
    if not case.decision:
        return f"gives {case.level(result.prediction)}"
    outcome = replace(result.outcome, threshold=result.threshold)
    kind = "chance" if outcome.scale == "probability" else "score"
    level = f"a {kind} of {units.level(outcome, result.prediction)}"
    if result.decision == case.decision.decision:
        return f"gives {level}"
    own_line = result.threshold not in (None, case.decision.threshold) and kind == "chance"
    line = f" and its own line at {units.threshold(result.threshold)}" if own_line else ""
    return f"decides {case.quoted(result.decision)}, with {level}{line}"


def _verdict(case: Case, others: list[Any]) -> str:
    if case.decision:
        differ = sum(other.decision != case.decision.decision for other in others)
        if differ and len(others) > 1:
            return (
                f"No, {differ} of the {len(others)} others decide{'s' * (differ == 1)} otherwise."
            )
        return "No." if differ else "Yes."
    gap = np.abs([other.prediction - case.reasons.prediction for other in others]).max()
    words = f"They differ from it by up to {units.sizes(case.outcome, [gap])}"
    if (overall := case.found("quality")) is None:
        return f"{words}."
    within = gap <= overall.metrics["mae"]
    return f"{words}, which is {'within' if within else 'more than'} its usual error."
