"""The Python that reproduces a card. Users' text enters it only through `repr`."""

import re

from ...explain.methods.helpers.coarse import Coarse
from ..compute.cards import Card
from ..workspaces.workspace import Workspace

#: The argument that gives a model's steps, as `repr` writes it.
_STEPS = re.compile(r"""(?<=, preparation=)(['"])(?:\\.|(?!\1).)*\1""")


def snippet(card: Card) -> str:
    query, workspace = card.query, card.query.view.workspace
    lines = ["from whyboard import explain", "from whyboard.components import figure"]
    lines += [
        *(_without_rare_levels(workspace) if query.aggregated else workspace.code),
        "models = [",
    ]
    lines += [*(f"    {model.python(workspace)}," for model in query.models), "]"]
    if observations := [f"    {dict(obs.typed)!r}," for obs in query.observations if obs]:
        lines += ["observations = [", *observations, "]"]
    drawn = [name for name, call in query.calls.items() if call.role == "chart"]
    each = "for obs in observations " * bool(observations)
    if any(query.calls[name].takes_row for name in drawn):
        rows = [obs.row for obs in query.observations if obs]
        lines.append(f"rows = {rows}  # their positions in the data, from 0")
        each = "for obs, row in zip(observations, rows) "
    for name in drawn:
        lines += [
            "",
            f"results {'=' if name == drawn[0] else '+='} [",
            f"    {query.task(name, query.models[0], query.observations[0]).python()}",
            f"    {each}for ex in models",
            "]",
        ]
    options = "".join(f", {key}={value!r}" for key, value in card.spec.chart(card.context).items())
    return "\n".join(
        [*lines, "print(*results, sep='\\n')", f"chart = figure(*results{options})", ""]
    )


def _without_rare_levels(workspace: Workspace) -> list[str]:
    """The workspace's code. Steps list a column's levels, so they stay out if any is rare."""
    code = list(workspace.code)
    has_rare = (
        Coarse(v, v.encode(workspace.dataset.column(v.name))).variable.levels != v.levels
        for v in workspace.variables.values()
        if v.has_levels
    )
    if not (any(map(_STEPS.search, code)) and any(has_rare)):
        return code
    note = "# The steps may name single rows. Copy them from the board’s Python in place of “...”."
    return [note, *(_STEPS.sub("...", line) for line in code)]
