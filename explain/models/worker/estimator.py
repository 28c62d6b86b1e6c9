"""A fitted estimator's answers to all that Whyboard asks, in a worker or in Whyboard's process."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .adapters import adapter_for
from .adapters.base import Adapter, Link
from .adapters.sklearn_columns import goes_by_column
from .contents import Contents, input_facts, with_objects
from .member_features import MemberFeatures

#: The name of a last column that is no input, but the margin that a booster starts from.
MARGIN = "\0margin"


class Estimator:
    def __init__(self, contents: Contents, label: str) -> None:
        """The model of that label, with all that was saved beside it."""
        self.adapter = adapter = adapter_for(contents.models[label])
        if not adapter.is_fitted:
            raise ValueError("it is not fitted. Call its fit(), and then save it")
        taken = input_facts(adapter)
        names = taken["inputs"] if isinstance(taken["inputs"], list) else []
        categories = adapter.categories(names)
        levels = dict(taken["levels"])
        levels.update({j: known for j, known in categories.items() if isinstance(known, list)})
        self._objects = [j for j in taken["objects"] if j not in categories]
        self._checks = {j: check for j, check in categories.items() if callable(check)}
        self._scale, self.transform = adapter.scale, contents.transform
        self._takes_array = bool(taken["inputs"] and not names and not categories)
        #: The fields of `Facts`, as JSON can hold them.
        self.facts = {
            **taken,
            "name": adapter.final.name,
            "classes": adapter.classes,
            "scale": self._scale,
            "levels": list(levels.items()),
            "categories": [[j, known is not None] for j, known in categories.items()],
            "possible_categories": adapter.possible_categories(),
            "formulas": adapter.formulas(),
            "takes_categories": adapter.final.takes_categories,
            "refuses_unseen": adapter.final.refuses_unseen,
            "has_own_decisions": adapter.has_own_decisions,
            "threshold": adapter.threshold(),
            "lacks_settings": adapter.lacks_settings,
            "parts": contents.parts,
        }

    def _as_fitted(self, frame: pd.DataFrame) -> Any:
        for position, check in self._checks.items():
            check(frame.iloc[:, position])
        frame = with_objects(frame, self._objects)
        return frame.to_numpy() if self._takes_array else frame

    def predict(self, frame: pd.DataFrame) -> Any:
        with self.adapter.settings():
            if MARGIN not in frame:
                return self.adapter.predict(self._as_fitted(frame), self._scale)
            rows = self._as_fitted(frame.drop(columns=MARGIN))
            return self.adapter.predict_from(rows, self._scale, frame[MARGIN].to_numpy())

    def decide(self, frame: pd.DataFrame) -> np.ndarray:
        with self.adapter.settings():
            return self.adapter.decide(self._as_fitted(frame))

    def features(self, frame: pd.DataFrame, member: int, changes: bool = False) -> np.ndarray:
        """What one member's raw predictor is given for these rows.

        With `changes`, only what differs from the first row: each one's row, column and value.
        """
        with self.adapter.settings():
            features, rows = self._features[member], self._as_fitted(frame)
            return features.changes(rows) if changes else features.of(rows)

    @cached_property
    def _features(self) -> list[MemberFeatures]:
        return list(map(MemberFeatures, self.adapter.members(self._scale == "score")))

    def row_cells(self, frame: pd.DataFrame) -> int:
        """The most numbers that any step stores for this row. 0 if an encoder may be hidden."""
        most = frame.shape[1]
        try:
            for member in self.adapter.members(self._scale == "score"):
                rows, final = self._as_fitted(frame), member.final
                with self.adapter.settings():
                    for step in member.steps:
                        most = max(most, np.size(rows := step.transform(rows)))
                columns = range(np.shape(rows)[1])
                if type(final) is Adapter or any(final.levels(columns, list(map(str, columns)))):
                    return 0
        # The members are read from the insides of other libraries.
        except Exception:
            return 0
        return int(most)

    def structure(self) -> tuple[list[dict[str, Any]], list[np.ndarray]]:
        """A description of each member for the fast paths, which refers to arrays by position.

        A model is the mean of its members, passed through the outer links. Each member makes
        features of the inputs, or shares those of an earlier one, gives them to a raw predictor and
        passes the result through links. Of two classes only the second is described.
        None of this is trusted until it has predicted like the model itself.
        """
        described: list[dict[str, Any]] = []
        arrays: list[np.ndarray] = []
        first_with: dict[Any, int] = {}
        for place, member in enumerate(self.adapter.members(self._scale == "score")):
            final, structure = member.final, member.final.structure()
            making = (*map(id, member.steps), place if final.alters_features else type(final))
            described.append(
                {
                    "kind": structure.kind,
                    "arrays": {name: len(arrays) + i for i, name in enumerate(structure.arrays)},
                    "links": _plain(member.all_links(structure)),
                    "outer_links": _plain(member.outer_links),
                    "features_of": first_with.setdefault(making, place),
                    "direct": not (member.steps or final.alters_features),
                    "by_column": all(map(goes_by_column, member.steps)),
                    "copies": self._features[place].copies(),
                    "rounds_features": structure.rounds_features,
                    "single_precision": structure.float32,
                    "activation": structure.activation,
                }
            )
            arrays += structure.arrays.values()
        return described, arrays


def _plain(links: list[Link]) -> list[Any]:
    return [[name, np.asarray(numbers, float).tolist()] for name, numbers in links]
