"""The Python that reproduces a card. Users' text enters it only through `repr`."""

from ..compute.cards import Card


def snippet(card: Card) -> str:
    query, workspace = card.query, card.query.view.workspace
    lines = ["from whyboard import explain", "from whyboard.components import figure"]
    lines += [*workspace.code, "models = ["]
    lines += [*(f"    {model.python(workspace)}," for model in query.models), "]"]
    if observations := [f"    {dict(obs.typed)!r}," for obs in query.observations if obs]:
        lines += ["observations = [", *observations, "]"]
    drawn = [name for name, call in query.calls.items() if call.role == "chart"]
    for name in drawn:
        lines += [
            "",
            f"results {'=' if name == drawn[0] else '+='} [",
            f"    {query.task(name, query.models[0], query.observations[0]).python()}",
            f"    {'for obs in observations ' * bool(observations)}for ex in models",
            "]",
        ]
    options = "".join(f", {key}={value!r}" for key, value in card.spec.chart(card.context).items())
    return "\n".join(
        [*lines, "print(*results, sep='\\n')", f"chart = figure(*results{options})", ""]
    )
