"""statsmodels' regressions and generalised linear models, predicted from their coefficients.

A pickled model evaluates its formula as Python when it loads, so a file's parts are loaded as their
saved state only, and the library is not needed.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .base import Adapter, Structure, register
from .seen import Seen, by_input

_LINKS = {
    **dict.fromkeys(("ols", "wls", "gls", "rlm", "quantreg", "identity"), ""),
    **dict.fromkeys(("poisson", "negativebinomial", "log"), "exp"),
    "logit": "sigmoid",
    "probit": "normal",
}
_CONSTANTS = ("const", "Intercept")


def _class_name(part: Any) -> str:
    return str(getattr(part, "saved_as", type(part).__name__)).rpartition(".")[2]


@register
class StatsmodelsAdapter(Adapter):
    library = "statsmodels"
    state_parts = ("statsmodels.", "patsy.", "formulaic.")

    def __init__(self, model: Any) -> None:
        super().__init__(getattr(model, "_results", model))

    @property
    def is_fitted(self) -> bool:
        return hasattr(self.model, "params")

    @property
    def name(self) -> str:
        return _class_name(self.model.model)

    @property
    def _link(self) -> str:
        family = getattr(self.model.model, "family", None)
        link = vars(family).get("_link", vars(family).get("link")) if family else None
        kind = _class_name(link) if family else self.name
        if kind.lower() not in _LINKS:
            raise ValueError(f"statsmodels' {kind} is not one that Whyboard reads. Use a function")
        return _LINKS[kind.lower()]

    @property
    def _terms(self) -> list[str]:
        data = self.model.model.data
        names = vars(data).get("_cache", {}).get("xnames") or getattr(data, "xnames", None)
        names = names or getattr(data.orig_exog, "columns", None)
        if names is None:
            constant = vars(data).get("const_idx")
            return ["const" if j == constant else f"x{j}" for j in range(data.orig_exog.shape[1])]
        return [str(name) for name in names]

    @property
    def _inputs(self) -> list[int]:
        return [j for j, term in enumerate(self._terms) if term not in _CONSTANTS]

    def input_names(self) -> list[str] | None:
        names = [self._terms[j] for j in self._inputs]
        made_up = all(re.fullmatch(r"x\d+", name) for name in names)
        is_array = not hasattr(self.model.model.data.orig_exog, "columns")
        return None if made_up and is_array else names

    def input_count(self) -> int:
        return len(self._inputs)

    def formulas(self) -> dict[str, str]:
        if "formula" not in vars(self.model.model.data):
            return {}
        return {
            term: _formula(term) for term in self.input_names() or () if not term.isidentifier()
        }

    def seen(self) -> Seen:
        rows = vars(self.model.model).get("exog")
        if rows is None:
            return by_input(weight=np.abs(np.asarray(self.model.params)[self._inputs]))
        return by_input(
            mean=rows[:, self._inputs].mean(axis=0), std=rows[:, self._inputs].std(axis=0)
        )

    @property
    def classes(self) -> list[Any]:
        return [0, 1] if self._link in ("sigmoid", "normal") else []

    @property
    def scale(self) -> str:
        return "probability" if self.classes else "value"

    def predict(self, rows: Any, scale: str) -> Any:
        from scipy.special import expit, ndtr

        arrays = self._coefficients()
        raw = np.asarray(rows, dtype=float) @ arrays["weights"] + arrays["bias"]
        return {"": np.asarray, "exp": np.exp, "sigmoid": expit, "normal": ndtr}[self._link](raw)

    def decide(self, rows: Any) -> np.ndarray:
        return np.asarray(np.ravel(self.predict(rows, "probability")) > 0.5, dtype=int)

    def structure(self) -> Structure:
        return Structure("additive", self._coefficients(), [(self._link, [])] if self._link else [])

    def _coefficients(self) -> dict[str, np.ndarray]:
        values = np.asarray(self.model.params, dtype=float)[: len(self._terms)]
        bias = np.delete(values, self._inputs).sum(keepdims=True)
        return {"weights": values[self._inputs, None], "bias": bias}


def _formula(term: str) -> str:
    """One of patsy's terms, such as `C(home)[T.own]:np.log(age)`, as a formula of Whyboard's."""
    factors = []
    for factor in re.findall(r"(?:\[[^]]*\]|\"[^\"]*\"|'[^']*'|[^:])+", term):
        factor = re.sub(r"Q\([\"'](.*?)[\"']\)", r"`\1`", factor)
        if level := re.fullmatch(r"(?:C\((`.*?`|\w+).*?\)|(.+?))\[(?:T\.)?(.*)\]", factor):
            factor = f"text({level[1] or level[2]}) == {re.sub(r'[.]0$', '', level[3])!r}"
        factors.append("(" + re.sub(r"\b(?:np|numpy)\.|^I(?=\()", "", factor) + ")")
    return " * ".join(factors)
