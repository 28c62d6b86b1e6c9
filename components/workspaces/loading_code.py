"""The Python that makes a stored workspace's explainers from its files."""

from .loader import Checked, Opened


def loading(opened: Opened) -> tuple[str, ...]:
    """Lines that leave the working models, in order, in `explainers`."""
    manifest = opened.manifest
    options = {name: v for name, v in vars(manifest.reading).items() if v not in (None, {})}
    given = "".join(f", {name}={value!r}" for name, value in options.items())
    lines = ["", f"data = explain.read_table({manifest.table.name!r}{given})"]
    settings = "" if opened.y is None else f", data[{manifest.target!r}]"
    if opened.held_out is not None:
        lines.insert(0, "from whyboard.explain.models.training import split")
        lines.append(f"_, held_out = split(data[{manifest.target!r}], {opened.has_classes})")
    more = {"labels": manifest.labels, "categorical": manifest.categorical}
    named = ", rows=held_out" * (opened.held_out is not None)
    named += "".join(f", {name}={value!r}" for name, value in more.items() if value)
    models = [
        f"    explain.Explainer({_inputs(model)}{settings}, label={model.stored.label!r}{named}),"
        for model in opened.models
        if model.explainer
    ]
    return (*lines, "explainers = [", *models, "]")


def _inputs(model: Checked) -> str:
    assert model.model is not None
    named = isinstance(model.model.inputs, tuple)
    columns = "" if named else f"[{list(model.stored.columns)!r}]"
    return f"explain.load_model({model.stored.file.name!r}), data{columns}"
