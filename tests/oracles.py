"""Slow, literal definitions to test against, and random problems to test on."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
from hypothesis import strategies as st


def coalition_value(model, data, obs, fixed):
    return np.mean(model(data.assign(**{name: obs[name] for name in fixed})))


def shapley_by_definition(model, data, obs):
    values = {}

    def value(names):
        if frozenset(names) not in values:
            values[frozenset(names)] = coalition_value(model, data, obs, names)
        return values[frozenset(names)]

    orders = list(permutations(data.columns))
    return [
        np.mean([value(o[: o.index(name) + 1]) - value(o[: o.index(name)]) for o in orders])
        for name in data.columns
    ]


def as_numbers(frame):
    columns = [
        frame[name].map({"a": -1.0, "b": 0.5, "c": 2.0}) if name.startswith("text") else frame[name]
        for name in frame
    ]
    return np.nan_to_num(np.column_stack(columns).astype(float), nan=-2)


def random_model(rng, names):
    """A small random network: smooth, with interactions of every order."""
    inner, outer = rng.normal(size=(len(names), 4)), rng.normal(size=4)
    return lambda frame: np.tanh(as_numbers(frame[names]) @ inner + 0.3) @ outer


@dataclass
class Problem:
    data: pd.DataFrame
    obs: dict
    model: object
    rng: np.random.Generator


@st.composite
def problems(draw, max_variables=5):
    """A table of mixed kinds with repeats and gaps, an observation and a model."""
    kinds = st.sampled_from(["real", "whole", "flag", "text", "gappy"])
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.integers(1, 25))
    makers = {
        "real": lambda: rng.normal(size=rows),
        "whole": lambda: rng.integers(0, 3, rows),
        "flag": lambda: rng.random(rows) < 0.5,
        "text": lambda: rng.choice(list("abc"), rows),
        "gappy": lambda: np.append(0.5, rng.choice([0.5, 1.5, np.nan], rows - 1)),
    }
    chosen = draw(st.lists(kinds, min_size=1, max_size=max_variables))
    data = pd.DataFrame({f"{kind}{j}": makers[kind]() for j, kind in enumerate(chosen)})
    obs = {name: data[name].iloc[rng.integers(rows)] for name in data}
    return Problem(data, obs, random_model(rng, list(data)), rng)


class Counting:
    """A function model that records the size of each call."""

    def __init__(self, function):
        self.function, self.calls = function, []

    def __call__(self, frame):
        self.calls.append(len(frame))
        return self.function(frame)
