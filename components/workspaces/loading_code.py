"""The Python that makes a stored workspace's explainers from its files."""

from ...explain.tables.options import TableOptions
from .loaded import LoadedWorkspace, ModelStatus
from .manifest import Manifest


def loading(loaded: LoadedWorkspace) -> tuple[str, ...]:
    """Lines that leave the working models, in order, in `explainers`."""
    manifest = loaded.manifest
    lines = ["", f"data = {reading(manifest.table.name, manifest.reading)}"]
    settings = "" if loaded.y is None else f", data[{manifest.target!r}]"
    if loaded.held_out is not None:
        lines.insert(0, "from whyboard.explain.models.training import split")
        lines.append(f"_, held_out = split(data[{manifest.target!r}], {loaded.has_classes})")
    more = {"labels": manifest.labels, "categorical": manifest.categorical, **loaded.weighting}
    named = ", rows=held_out" * (loaded.held_out is not None)
    named += "".join(f", {name}={value!r}" for name, value in more.items() if value)
    models = [
        f"    explain.Explainer({_model(model, manifest)}, "
        f"data{settings * (model.need != 'mapping')}, "
        f"label={model.record.label!r}{named}{_steps(model)}"
        f"{', is_training=True' * model.explainer.is_training}),"
        for model in loaded.models
        if model.explainer
    ]
    return (*lines, "explainers = [", *models, "]")


def reading(file_name: str, options: TableOptions) -> str:
    given = (f", {name}={v!r}" for name, v in vars(options).items() if v not in (None, {}))
    return f"explain.read_table({file_name!r}{''.join(given)})"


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
