"""Shuffling one column of a table of homes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..explainer import Explainer
from ..methods.importance import importance
from ..results import Importance

COLUMNS = {"size": "Size", "age": "Age", "number": "House number"}
HOMES = 200


@dataclass(frozen=True)
class ShuffledColumn:
    column: str
    moved: int
    actual: Floats
    before: Floats
    after: Floats
    importance: Importance

    @property
    def loss(self) -> float:
        return float(np.sqrt(np.mean((self.after - self.actual) ** 2)))


def shuffle_column(column: str, share: float) -> ShuffledColumn:
    """The predictions of price = 150 + 2·size − age, with `share` percent of a column shuffled."""
    rng = np.random.default_rng(0)
    homes = pd.DataFrame(rng.integers([40, 0, 1], [160, 100, 100], (HOMES, 3)), columns=[*COLUMNS])

    def price(rows: pd.DataFrame) -> pd.Series:
        return 150 + 2 * rows["size"] - rows["age"]

    actual = (price(homes) + rng.normal(0, 15, HOMES)).rename("price")
    ex = Explainer(price, homes, actual, "150 + 2 × size − age", labels=COLUMNS)
    # Each chosen home passes its value to the next, so one more home disturbs the others little.
    chosen = rng.permutation(HOMES)[: round(HOMES * share / 100)]
    values = homes[column].to_numpy().copy()
    values[chosen] = np.roll(values[chosen], 1)
    after = ex.predict(homes.assign(**{column: values}))
    return ShuffledColumn(
        column, len(chosen), actual.to_numpy(), ex.predict(homes), after, importance(ex)
    )
