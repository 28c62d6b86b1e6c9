"""A stored workspace once its files are open: the table, and what became of each model."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from ...explain import Explainer, InputError, performance
from ...explain.arrays import Ints
from ...explain.data.dataset import Dataset
from ...explain.data.variables import level_text
from ...explain.formatting import fixed
from ...explain.models import training
from ...explain.models.preparation.steps import Preparation
from ...explain.models.remote import RemoteModel
from ...explain.tables import reader
from ...explain.tables.errors import AmbiguityError
from ..formatting.phrases import counted
from .manifest import Manifest, StoredModel
from .table_files import LazyTable

_SAMPLE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class ModelStatus:
    """What became of one model."""

    record: StoredModel
    model: RemoteModel | None = None
    explainer: Explainer | None = None
    problem: str = ""
    #: What the user can supply to make it work. A problem without a need is the model's own.
    need: Literal["", "libraries", "table", "target", "guess", "steps", "mapping"] = ""
    #: The steps in use, or on offer. For "mapping", the model works, but without the target.
    preparation: Preparation | None = None
    #: What stopped it, for interfaces that word the remedy themselves.
    error: InputError | None = None
    #: A few rows as the table has them, and as the model gets them.
    preview: tuple[pd.DataFrame, pd.DataFrame] | None = None

    @property
    def task(self) -> str:
        if self.model is None:
            return ""
        classes = (self.explainer or self.model).classes
        names = ", ".join(map(level_text, classes[:6])) + (", …" if classes[6:] else "")
        return f"classification ({names})" if classes else "regression"

    @cached_property
    def score(self) -> str:
        return "" if self.explainer is None else score_of(self.explainer)


def score_of(ex: Explainer) -> str:
    if ex.y is None or ex.y.isna().all():
        return ""
    result = performance(ex)
    key, name = ("auc", "AUC") if ex.classes else ("r2", "R²")
    value = result.metrics[key]
    return (
        "" if pd.isna(value) else f"{name} {fixed(value, 3)} on {counted(result.rows_used, 'row')}"
    )


@dataclass(frozen=True)
class LoadedWorkspace:
    manifest: Manifest
    #: The table, or else the question that must be answered before it can be read.
    reading: reader.TableReading | None = None
    ambiguity: AmbiguityError | None = None
    #: Why there is neither, if the table's stored file is damaged.
    damage: str = ""
    sheets: tuple[str, ...] = ()
    models: list[ModelStatus] = field(default_factory=list)
    held_out: Ints | None = None
    #: The further tables, by id.
    further: dict[str, LazyTable] = field(default_factory=dict)

    @property
    def y(self) -> pd.Series | None:
        return self.column(self.manifest.target)

    def column(self, name: str | None) -> pd.Series | None:
        return None if self.reading is None else self.reading.frame.get(name)

    @property
    def predictors(self) -> list[str]:
        columns = [] if self.reading is None else self.reading.frame.columns
        return [column for column in columns if column not in self.set_aside]

    @property
    def set_aside(self) -> set[str | None]:
        """The columns that are no inputs, unless a model names them."""
        return {self.manifest.target, self.manifest.name_column, *self.weighting.values()}

    @property
    def weighting(self) -> dict[str, Any]:
        """`Explainer`'s options `weights` and `exposure`, where the table has those columns."""
        given = {"weights": self.manifest.weights, "exposure": self.manifest.exposure}
        return {role: name for role, name in given.items() if self.column(name) is not None}

    @cached_property
    def dataset(self) -> Dataset:
        assert self.reading is not None
        manifest = self.manifest
        return Dataset.of(self.reading.frame, manifest.labels, categorical=manifest.categorical)

    @cached_property
    def table_bytes(self) -> int:
        return 0 if self.reading is None else int(self.reading.frame.memory_usage().sum())

    @cached_property
    def unusable(self) -> list[str]:
        """The predictors that fitting leaves out."""
        assert self.reading is not None
        return training.unusable(self.reading.frame[self.predictors].head(_SAMPLE_ROWS))

    @cached_property
    def has_classes(self) -> bool:
        target = self.manifest.target
        if self.manifest.reading.types.get(target or "") == "number":
            return False
        if "exposure" in self.weighting and self.y is not None and self.y.dtype.kind in "iuf":
            return False
        return target in self.manifest.categorical or training.has_classes(self.y)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for as long as the same rows would be held out, and the others weigh the same."""
        assert self.y is not None
        facts = [self.manifest.table.id, self.y.name, self.has_classes, len(self.y)]
        facts += self.weighting.items()
        groups = pd.factorize(self.y)[0].astype("<i8")
        return hashlib.sha256(json.dumps(facts).encode() + groups.tobytes()).hexdigest()
