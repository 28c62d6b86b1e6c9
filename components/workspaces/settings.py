"""What the board remembers of a workspace. None of it bears on how the models are loaded."""

from typing import Annotated

import pydantic
from pydantic import Field

from ...explain import InputError

MAX_COHORTS = 50


class BoardSettings(pydantic.BaseModel, frozen=True, extra="forbid"):
    #: The chance from which `threshold_class` is decided, in place of each model's own rule.
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    #: Classes are held as `level_text` writes them.
    threshold_class: str | None = None
    #: A class or, for a number, "higher" or "lower". Empty text says that none is wanted.
    wanted: str | None = None
    sensitive: tuple[str, ...] | None = None
    #: The costs of a false alarm and of a miss of the class that the workspace opens on, as typed.
    costs: tuple[str, str] | None = None
    #: The saved cohorts' conditions, by name.
    cohorts: Annotated[dict[str, str], Field(max_length=MAX_COHORTS)] = Field(default_factory=dict)
    #: The cohort, table and scale that the board opens with.
    cohort: str = ""
    table: str = ""
    scale: str = "usual"
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)


def checked(settings: BoardSettings) -> BoardSettings:
    """`model_copy` checks nothing, and what is stored must be fit to be read again."""
    try:
        return BoardSettings.model_validate(dict(settings))
    except pydantic.ValidationError as error:
        raise cannot_save(error) from error


def cannot_save(error: pydantic.ValidationError) -> InputError:
    return InputError(f"That cannot be saved: {first_problem(error)}.")


def first_problem(error: pydantic.ValidationError) -> str:
    problem = error.errors()[0]
    return " ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
