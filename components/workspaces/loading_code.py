"""The Python that makes a stored workspace's explainers from its files."""

from .loader import LoadedWorkspace, ModelStatus


def loading(loaded: LoadedWorkspace) -> tuple[str, ...]:
    """Lines that leave the working models, in order, in `explainers`."""
    manifest = loaded.manifest
    options = {name: v for name, v in vars(manifest.reading).items() if v not in (None, {})}
    given = "".join(f", {name}={value!r}" for name, value in options.items())
    lines = ["", f"data = explain.read_table({manifest.table.name!r}{given})"]
    settings = "" if loaded.y is None else f", data[{manifest.target!r}]"
    if loaded.held_out is not None:
        lines.insert(0, "from whyboard.explain.models.training import split")
        lines.append(f"_, held_out = split(data[{manifest.target!r}], {loaded.has_classes})")
    more = {"labels": manifest.labels, "categorical": manifest.categorical}
    named = ", rows=held_out" * (loaded.held_out is not None)
    named += "".join(f", {name}={value!r}" for name, value in more.items() if value)
    models = [
        f"    explain.Explainer({_inputs(model)}{settings}, label={model.record.label!r}{named}),"
        for model in loaded.models
        if model.explainer
    ]
    return (*lines, "explainers = [", *models, "]")


def _inputs(model: ModelStatus) -> str:
    assert model.model is not None
    named = isinstance(model.model.inputs, tuple)
    columns = "" if named else f"[{list(model.record.columns)!r}]"
    return f"explain.load_model({model.record.file.name!r}), data{columns}"
