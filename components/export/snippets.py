"""The Python that reproduces a card. Users' text enters it only through `repr`."""

import inspect
from typing import Any

from ... import explain
from ..catalog.spec import Call
from ..compute.cards import Card
from ..compute.task import Task


def snippet(card: Card) -> str:
    calls = [group for group in card.questions.values() if not group[0].call.optional]
    view = calls[0][0].view
    workspace = view.workspace
    lines = ["from whyboard import explain", "from whyboard.components import figure"]
    lines += [*workspace.code, "models = ["]
    for label in view.models:
        code = workspace.models[label].code
        if workspace.classes and view.target_class != workspace.opening_class:
            code += f".for_class({view.target_class!r})"
        in_log_odds = view.log_odds and workspace.scale_of(label) == "probability"
        lines.append(f"    {code}{'.in_log_odds()' * in_log_odds},")
    lines.append("]")
    subjects = {q.observation.name: dict(q.observation.typed) for q in calls[0] if q.observation}
    if subjects:
        lines += ["observations = [", *(f"    {own!r}," for own in subjects.values()), "]"]
    for group in calls:
        lines += ["", *_asking(group[0])]
    return "\n".join(lines) + "\n"


def _asking(question: Task) -> list[str]:
    function = _public(question.call)
    local = question.observation is not None
    usual = inspect.signature(function).parameters
    arguments = [
        f"{name}={value!r}"
        for name, value in question.call.arguments
        if value != usual[name].default and value not in ((), {})
    ]
    given = ", ".join(["ex", *["obs"] * local, *arguments])
    return [
        "results = [",
        f"    explain.{function.__name__}({given})",
        f"    {'for obs in observations ' * local}for ex in models",
        "]",
        "print(*results, sep='\\n')",
        "chart = figure(*results)",
    ]


def _public(call: Call) -> Any:
    """The board takes ever better answers where a script takes the last."""
    return getattr(explain, call.function.__name__.removesuffix("_steps"))
