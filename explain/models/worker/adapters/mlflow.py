"""MLflow's `pyfunc` models, in Python."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from .base import Adapter, adapter_for, register


@register
class MLflowAdapter(Adapter):
    library = "mlflow"

    def __new__(cls, model: Any) -> Any:
        """A `pyfunc` gives only decisions, so the model inside it is used where there is one."""
        with suppress(NotImplementedError, AttributeError):
            if (inner := model.get_raw_model()) is not None:
                return adapter_for(inner)
        return super().__new__(cls)

    @property
    def name(self) -> str:
        return "MLflow model"

    def input_names(self) -> list[str] | None:
        schema = self.model.metadata.get_input_schema()
        return list(schema.input_names()) if schema and schema.has_input_names() else None
