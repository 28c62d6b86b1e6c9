"""What a worker says of a model and its companions. The files may have had a say in it."""

from typing import Any, Literal

import pydantic
from pydantic import Field, FiniteFloat

from ..errors import InputError

Scale = Literal["probability", "log_odds", "score", "value"]
Level = str | int | float | bool | None


class Seen(pydantic.BaseModel, frozen=True):
    """What a model or a transformer shows of the numbers that one input was fitted on."""

    #: Some of its split points, or of its training values, and the span of all of them.
    splits: tuple[FiniteFloat, ...] = Field((), max_length=256)
    values: tuple[FiniteFloat, ...] = Field((), max_length=256)
    span: tuple[FiniteFloat, FiniteFloat] | None = None
    mean: FiniteFloat | None = None
    std: FiniteFloat | None = None
    median: FiniteFloat | None = None
    iqr: FiniteFloat | None = None
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None
    #: The size of its coefficients.
    weight: FiniteFloat | None = None
    #: Whether the model itself fills in missing values first.
    imputed: bool = False
    #: Whether it shows that no value was missing.
    complete: bool = False


class Part(pydantic.BaseModel, frozen=True):
    """Something that was saved beside a model."""

    #: Where it is, such as "bundle.pkl/encoders/home", and the last name in that.
    label: str
    key: str
    kind: Literal[
        "scaler", "imputer", "transformer", "encoder", "mapping", "list", "number", "other"
    ]
    #: Its class or, for "other", why it is of no use.
    what: str = ""
    #: Each as names, or as a count.
    inputs: tuple[str, ...] | pydantic.PositiveInt | None = None
    outputs: tuple[str, ...] | pydantic.NonNegativeInt | None = None
    levels: dict[int, tuple[Level, ...]] = {}
    seen: dict[int, Seen] = {}
    keys: tuple[Level, ...] = ()
    values: tuple[Level, ...] = ()
    centres: tuple[float, ...] = ()
    spreads: tuple[float, ...] = ()

    @property
    def width(self) -> int:
        return len(self.inputs) if isinstance(self.inputs, tuple) else self.inputs or 0

    @pydantic.field_validator("levels", "seen", mode="before")
    @classmethod
    def _from_pairs(cls, pairs: Any) -> Any:
        return dict(pairs)


class Facts(pydantic.BaseModel):
    name: str = Field(max_length=200)
    inputs: tuple[str, ...] | pydantic.PositiveInt | None
    classes: tuple[Level, ...]
    scale: Scale
    levels: list[tuple[int, tuple[Level, ...]]]
    categories: list[tuple[int, bool]]
    possible_categories: list[tuple[int, tuple[Level, ...]]]
    formulas: dict[str, str]
    seen: list[tuple[int, Seen]]
    takes_categories: bool
    refuses_unseen: bool
    has_own_decisions: bool
    threshold: tuple[Literal[0, 1], FiniteFloat] | None
    lacks_settings: bool
    parts: tuple[Part, ...]

    @classmethod
    def checked(cls, facts: Any) -> dict[str, Any]:
        try:
            return dict(cls.model_validate(facts))
        except (pydantic.ValidationError, TypeError) as error:
            raise InputError(
                "The model has several targets, or classes or inputs of a kind that Whyboard does "
                "not know. Use a model with one target."
            ) from error
