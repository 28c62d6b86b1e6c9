"""A fitted estimator's answers to all that Whyboard asks, in a worker or in Whyboard's process."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .adapters import adapter_for


class Estimator:
    def __init__(self, model: Any) -> None:
        self.adapter = adapter = adapter_for(model)
        names = adapter.input_names() or []
        count = int(len(names) or adapter.input_count() or 0)
        categories = adapter.categories(names)
        levels: dict[int, list[Any]] = {}
        # A selection among columns that an earlier step added leads to no input.
        with suppress(LookupError):
            levels.update(adapter.levels(range(count), names))
        levels |= {j: known for j, known in categories.items() if isinstance(known, list)}
        self._scale, self._takes_array = adapter.scale, bool(count and not names and not categories)
        #: The fields of `Facts`, as JSON can hold them.
        self.facts = {
            "name": adapter.final.name,
            "inputs": names or count or None,
            "classes": adapter.classes,
            "scale": self._scale,
            "levels": list(levels.items()),
            "categories": [[j, known is not None] for j, known in categories.items()],
            "takes_categories": adapter.final.takes_categories,
        }

    def _as_fitted(self, frame: pd.DataFrame) -> Any:
        return frame.to_numpy() if self._takes_array else frame

    def predict(self, frame: pd.DataFrame) -> Any:
        return self.adapter.predict(self._as_fitted(frame), self._scale)

    def decide(self, frame: pd.DataFrame) -> np.ndarray:
        return self.adapter.decide(self._as_fitted(frame))

    def features(self, frame: pd.DataFrame, member: int) -> np.ndarray:
        """What one member's raw predictor is given for these rows."""
        chosen, rows = self.adapter.members(self._scale == "score")[member], self._as_fitted(frame)
        for step in chosen.steps:
            rows = step.transform(rows)
        return chosen.final.features(rows)

    def structure(self) -> tuple[list[dict[str, Any]], list[np.ndarray]]:
        """A description of each member for the fast paths, which refers to arrays by position.

        A model is the mean of its members. Each makes features of the inputs, gives them to a raw
        predictor and passes the result through links. Of two classes only the second is described.
        None of this is trusted until it has predicted like the model itself.
        """
        described: list[dict[str, Any]] = []
        arrays: list[np.ndarray] = []
        for member in self.adapter.members(self._scale == "score"):
            structure = member.final.structure()
            links = ([] if member.score else structure.links) + member.links
            described.append(
                {
                    "kind": structure.kind,
                    "arrays": {name: len(arrays) + i for i, name in enumerate(structure.arrays)},
                    "links": [[name, np.asarray(given, float).tolist()] for name, given in links],
                    "direct": not (member.steps or member.final.alters_features),
                    "rounds_features": structure.rounds_features,
                    "single_precision": structure.float32,
                }
            )
            arrays += structure.arrays.values()
        return described, arrays
