"""What Whyboard asks of a model's library, and the registry of those that answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import IO, Any, ClassVar, Dict, List, Tuple, Type, TypeVar

import numpy as np
import pandas as pd

from .seen import Seen

Arrays = Dict[str, np.ndarray]
#: The name of one of the engine's link functions, and its parameters.
Link = Tuple[str, Any]
#: The endings of the objectives and losses whose raw prediction is a logarithm.
LOG_LINKED = ("poisson", "gamma", "tweedie")
SEVERAL_TARGETS = "it predicts several targets at once. Save a model for one of them"


class ObjectLevels(List[Any]):
    """Levels that an encoder holds as Python objects, and so must be given as such."""


@dataclass(frozen=True)
class Structure:
    """A model's raw prediction as plain arrays, and the links from there to its usual output."""

    #: "trees", "additive", "kernel" or "network".
    kind: str
    arrays: Arrays
    links: list[Link]
    #: Whether features are rounded to single precision before they meet a threshold.
    rounds_features: bool = False
    #: Whether the model adds in single precision.
    float32: bool = False
    #: That of a network's hidden layers.
    activation: str = ""


@dataclass(frozen=True)
class Member:
    """One of the parts whose mean is a model's output."""

    #: The transformers that come before the final estimator.
    steps: list[Any]
    final: Adapter
    #: Whether the decision score is wanted, and what is done to the answer afterwards.
    score: bool = False
    links: list[Link] = field(default_factory=list)
    #: What is done to the members' mean. All members of a model have the same.
    outer_links: list[Link] = field(default_factory=list)

    def all_links(self, structure: Structure) -> list[Link]:
        """From the raw prediction of `final`, which has this structure, to the member's output."""
        return ([] if self.score else structure.links) + self.links


class Adapter:
    """A fitted model. This base class needs nothing but scikit-learn's interface.

    A library's subclass overrides what that library does differently, or can tell in addition.
    """

    #: The library's name for `import`, and the package that an environment needs for it.
    library: ClassVar[str] = ""
    package: ClassVar[str] = ""
    #: What a pickle may ask for: by module, names with spaces between them.
    known_parts: ClassVar[Mapping[str, str]] = {}
    #: The starts of the full names of parts that prediction never uses. They are not loaded.
    unused_parts: ClassVar[tuple[str, ...]] = ()
    #: The starts of the full names of parts that are loaded as their saved state, without code.
    state_parts: ClassVar[tuple[str, ...]] = ()
    #: Whether every scikit-learn estimator that the library defines is a known part.
    has_estimators: ClassVar[bool] = False
    #: A pattern for the first bytes of the library's own file format, which `read` opens.
    file_signature: ClassVar[bytes | None] = None
    #: Whether text that the model refuses should be offered again as pandas categories.
    takes_categories = False
    #: Whether `input_names` are spelled as they were in the training table.
    keeps_names = True
    #: Whether what its `predict_proba` gives is a raw score.
    scale_is_score = False
    #: Whether it refuses a category that it never saw, where others take that for missing.
    refuses_unseen = False
    #: Whether its file leaves out settings that change predictions, such as a mark for missing.
    lacks_settings = False

    def __init__(self, model: Any) -> None:
        self.model = model

    @classmethod
    def read(cls, file: IO[bytes]) -> Any:
        """The model in a file of the library's own format."""
        raise NotImplementedError

    @classmethod
    def restore(cls, model: Any) -> None:
        """Complete an object that another version of the library saved."""

    @property
    def is_fitted(self) -> bool:
        return True

    def settings(self) -> AbstractContextManager[Any]:
        """The library's global settings under which the model was fitted."""
        return nullcontext()

    @property
    def overridden(self) -> set[str]:
        """Those of its methods for predicting that are a user's own, as in a subclass."""
        if type(self.model).__module__.startswith(str(__package__)):
            return set()
        own = [c for c in type(self.model).__mro__ if c.__module__.split(".")[0] not in ADAPTERS]
        names = {name for holder in (self.model, *own) for name in getattr(holder, "__dict__", ())}
        return names & {"predict", "predict_proba", "decision_function"}

    @property
    def has_own_outputs(self) -> bool:
        """Whether a user's code makes its outputs. A classifier's `predict` only decides."""
        names = self.overridden
        return not self.classes if names == {"predict"} else bool(names)

    # What the model takes

    def input_names(self) -> list[str] | None:
        names = [str(name) for name in getattr(self.model, "feature_names_in_", ())]
        # LightGBM makes these up for a bare array, and estimators that wrap it pass them on.
        made_up = [f"Column_{position}" for position in range(len(names))]
        return None if names == made_up else names

    def input_count(self) -> int | None:
        return getattr(self.model, "n_features_in_", None)

    def levels(self, columns: Sequence[int], names: list[str]) -> Iterator[tuple[int, list[Any]]]:
        """The levels that the model's encoders know. `columns` says which inputs it is given."""
        return iter(())

    def categories(self, names: list[str]) -> dict[int, Any]:
        """The inputs that must be pandas categories, by position.

        Each has its levels in the order of their codes; or, if the model holds them in a form that
        cannot be read, a function that checks a column; or None if it does not hold them.
        """
        return {}

    def possible_categories(self) -> list[tuple[int, list[Any]]]:
        """Where the model has levels but not their input: each input that they could belong to."""
        return []

    def formulas(self) -> dict[str, str]:
        """By input, the formula that makes it from a table, where the model holds that."""
        return {}

    def seen(self) -> Seen:
        """What it shows of the numbers that it was fitted on."""
        return {}

    # What its outputs mean

    @property
    def final(self) -> Adapter:
        """The estimator that makes the prediction, inside any pipelines and wrappers."""
        return self

    @property
    def name(self) -> str:
        return type(self.model).__name__

    @property
    def classes(self) -> list[Any]:
        """In the order of the outputs; none for a regression."""
        classes = getattr(self.model, "classes_", None)
        if classes is not None and len(classes) and np.ndim(classes[0]):
            raise ValueError(SEVERAL_TARGETS)
        return [] if classes is None else np.asarray(classes).tolist()

    @property
    def scale(self) -> str:
        if not self.classes:
            return "value"
        has_scores = hasattr(self.model, "decision_function")
        return "score" if has_scores and not hasattr(self.model, "predict_proba") else "probability"

    def predict(self, rows: Any, scale: str) -> Any:
        """The outputs on the model's `scale`."""
        if scale == "value":
            return self.model.predict(rows)
        if scale == "score":
            return self.model.decision_function(rows)
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(rows)
        return self.decide(rows)[:, None] == np.arange(len(self.classes))

    def predict_from(self, rows: Any, scale: str, margin: Any) -> Any:
        """The same, for a booster that was fitted with a margin for each row to start from."""
        raise ValueError("this kind of model takes no margin")

    # How it decides

    @property
    def has_own_decisions(self) -> bool:
        """Whether `decide` can differ from the likeliest class, as a user's own class may."""
        is_own = type(self) is Adapter or bool(self.overridden)
        return is_own and hasattr(self.model, "classes_")

    def threshold(self) -> tuple[int, float] | None:
        """A class's position and the chance from which it is decided, if the model states them."""
        return None

    def decide(self, rows: Any) -> np.ndarray:
        """For each row, the position of the class that a classifier puts it in."""
        return pd.Index(self.classes).get_indexer(np.ravel(self.model.predict(rows)))

    # What structure it can export

    def members(self, score: bool) -> list[Member]:
        """With `score`, they give the decision score.

        A user's code has none, since its rules may apply to rows that no verification tries.
        """
        if self.has_own_outputs:
            raise NotImplementedError
        return self._members(score)

    def _members(self, score: bool) -> list[Member]:
        return [Member([], self, score)]

    def structure(self) -> Structure:
        """That of a final estimator. Raises if there is none to give."""
        raise NotImplementedError

    @property
    def alters_features(self) -> bool:
        """Whether `features` differ from a table of plain numbers."""
        return False

    def features(self, rows: Any) -> np.ndarray:
        """The numbers that `structure` works on, for what a final estimator is given."""
        if hasattr(rows, "toarray"):
            return np.asarray(rows.toarray(), dtype=float)
        if isinstance(rows, pd.DataFrame):
            coded = rows.select_dtypes("category")
            rows = rows.assign(**{name: c.cat.codes.where(c.notna()) for name, c in coded.items()})
            # Among other types, a nullable column's gaps would not become numbers.
            gappy = [name for name, dtype in rows.dtypes.items() if hasattr(dtype, "na_value")]
            rows = rows.astype(dict.fromkeys(gappy, float)) if gappy else rows
        return np.asarray(rows, dtype=float)

    def usual_links(self, otherwise: str = "") -> list[Link]:
        """From raw scores to a classifier's probabilities, or `otherwise` for a regression."""
        count = len(self.classes)
        link = "sigmoid" if count == 2 else "softmax" if count else otherwise
        return [(link, [])] if link else []


ADAPTERS: dict[str, type[Adapter]] = {}
_Registered = TypeVar("_Registered", bound=Type[Adapter])


def register(adapter: _Registered) -> _Registered:
    ADAPTERS[adapter.library] = adapter
    return adapter


def adapter_for(model: Any) -> Adapter:
    """That of the library which defines the model's class, or else its nearest base class."""
    modules = [getattr(model, "saved_as", ""), *(base.__module__ for base in type(model).__mro__)]
    libraries = (module.partition(".")[0] for module in modules if isinstance(module, str))
    return next((ADAPTERS[name] for name in libraries if name in ADAPTERS), Adapter)(model)


def objective_link(objective: str) -> str:
    """The link of a booster's regression objective."""
    return "exp" if objective.endswith(LOG_LINKED) else "sigmoid" if "logistic" in objective else ""
