"""The Python that makes a stored workspace's explainers from its files."""

from .loaded import LoadedWorkspace, ModelStatus
from .manifest import Manifest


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
        f"    explain.Explainer({_model(model, manifest)}, "
        f"data{settings * (model.need != 'mapping')}, "
        f"label={model.record.label!r}{named}{_steps(model)}),"
        for model in loaded.models
        if model.explainer
    ]
    return (*lines, "explainers = [", *models, "]")


def _model(status: ModelStatus, manifest: Manifest) -> str:
    record = status.record
    names = [
        file.name for file in (record.file, *(() if record.fitted_on else manifest.companions))
    ]
    choice = f", choose={record.part!r}" if record.part else ""
    return f"explain.load_model({names if names[1:] else names[0]!r}{choice})"


def _steps(status: ModelStatus) -> str:
    """Those that the files would not give again."""
    assert status.explainer is not None
    assert status.model is not None
    record = status.record
    given = record.preparation or not isinstance(status.model.inputs, tuple)
    steps = f", preparation={str(status.explainer.preparation)!r}" if given else ""
    return steps + ", as_is=True" * record.as_is
