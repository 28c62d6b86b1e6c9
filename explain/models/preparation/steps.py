"""A preparation, as it is shown, stored and run."""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

import pandas as pd
import pydantic

from ...arrays import Floats
from ...errors import InputError, listed
from .formula import Line, parse
from .functions import Evaluation

Source = Literal["files", "guess", "user"]


class Step(pydantic.BaseModel, frozen=True, extra="forbid"):
    title: str
    #: One or more lines of formulas.
    text: str
    source: Source = "user"
    #: What speaks for it.
    evidence: str = ""


class Preparation(pydantic.BaseModel, frozen=True, extra="forbid"):
    steps: tuple[Step, ...]
    #: Files and parts that were left out, each with the reason.
    left_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: "Preparation | str") -> "Preparation":
        """From text, in which a blank line ends a step and a leading comment is its title."""
        if isinstance(given, Preparation):
            return given
        if not isinstance(given, str):
            raise InputError("preparation must be text, such as str(ex.preparation).")
        blocks = [block.strip() for block in re.split(r"\n\s*\n", given) if parse(block)]
        titles = [re.match(r"(?:# ?(.*)\n)?", block) for block in blocks]
        return cls(
            steps=tuple(
                Step(title=title[1] or "Your step", text=block[title.end() :])
                for block, title in zip(blocks, titles, strict=True)
                if title
            )
        )

    def __str__(self) -> str:
        return "\n\n".join(f"# {' '.join(step.title.split())}\n{step.text}" for step in self.steps)

    @property
    def guesses(self) -> list[Step]:
        return [step for step in self.steps if step.source == "guess"]

    @property
    def lines(self) -> list[Line]:
        return [line for step in self.steps for line in parse(step.text)]

    def statement(self, name: str) -> Line | None:
        found = [line for line in self.lines if line.statement == name]
        if found[1:]:
            raise InputError(f"The steps have {name}() more than once. Keep one.")
        return found[0] if found else None

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that the model is given, in its order."""
        line = self.statement("inputs")
        if line is None or not all(isinstance(argument, ast.Name) for argument in line.arguments):
            raise InputError(
                "The steps need inputs(a, b, …), with a name for each of the model's inputs and "
                "no quotation marks. A name with spaces goes between backticks."
            )
        return line.reads

    def constants(self, statement: str) -> list[Any]:
        line = self.statement(statement)
        if line and line.reads:
            raise InputError(f"{statement}() takes values, with any text in quotation marks.")
        return line.evaluate(Evaluation({}, 1)) if line else []

    def table_columns(self, available: Collection[str]) -> list[str]:
        """The columns that it reads from a table, in the table's order."""
        made, read = set[str](), set[str]()
        late = [line for line in self.lines if line.statement in ("inputs", "margin")]
        for line in [*(line for line in self.lines if line.targets), *late]:
            read.update(name for name in line.reads if name not in made)
            made.update(line.targets)
        if absent := sorted(read.difference(available)):
            raise InputError(f"The table lacks {listed(absent)}, and no earlier step makes it.")
        return [name for name in available if name in read]

    def convert(self, statement: str, name: str, values: Any) -> Any:
        """The values of the prediction or the target, after their formula if there is one."""
        if (line := self.statement(statement)) is None:
            return values
        if set(line.reads) != {name}:
            raise InputError(f"{statement}() takes a formula in “{name}” and nothing else.")
        run = Evaluation({name: values}, len(values))
        [converted] = line.evaluate(run)
        return converted

    def output(self, predictions: Floats) -> Floats:
        return self.convert("output", "prediction", predictions)

    def target(self, y: pd.Series) -> pd.Series:
        if self.statement("target") is None:
            return y
        converted = pd.Series(self.convert("target", "y", y.reset_index(drop=True)))
        converted = converted.infer_objects()
        return converted.where(y.notna().to_numpy()).set_axis(y.index).rename(y.name)


def run_lines(lines: Iterable[Line], run: Evaluation) -> None:
    """Carry out the assignments."""
    for line in lines:
        if line.targets:
            [value] = line.evaluate(run)
            values: Sequence[Any] = value if isinstance(value, list) else [value]
            if len(values) != len(line.targets):
                raise InputError(
                    f"A line names {len(line.targets)} columns and makes {len(values)}."
                )
            run.columns.update(zip(line.targets, values, strict=True))


class PreparationNeededError(InputError):
    """The way from the table to the model is open. `preparation` is as much of it as is known."""

    def __init__(self, reason: str, preparation: Preparation, is_guess: bool) -> None:
        #: Whether the preparation is whole, and only needs accepting.
        self.reason, self.preparation, self.is_guess = reason, preparation, is_guess
        super().__init__(self.worded("guess=True", "as_is=True", "preparation=text", "columns=[…]"))

    def worded(self, guess: str, as_is: str, own_steps: str, columns: str) -> str:
        """The whole message, with an interface's own names for its options."""
        if self.is_guess:
            steps = [
                f"- {step.title}. {step.evidence}".strip() for step in self.preparation.guesses
            ]
            way = f"Pass {guess} to accept that, or {own_steps} with these steps corrected:"
            return "\n".join([self.reason, *steps, way, "", str(self.preparation)])
        if all(re.fullmatch(r"input \d+", name) for name in self.preparation.inputs):
            return f"{self.reason} Pass {columns}, or add the file that lists them."
        way = (
            f"Add any scaler or encoder that was saved with the model, pass {as_is} to give it "
            f"the table as it is, or pass {own_steps} with these steps completed:"
        )
        return f"{self.reason} {way}\n\n{self.preparation}"


class TargetError(InputError):
    """The inputs are in order, but the target is not in a form that the model knows."""

    def __init__(self, message: str, preparation: Preparation | None = None) -> None:
        #: With a guess at how to map it, if there is one.
        self.reason, self.preparation = message, preparation
        super().__init__(self.worded("guess=True", "preparation=text"))

    def worded(self, guess: str, own_steps: str) -> str:
        if self.preparation is None:
            return (
                f"{self.reason} Leave the target out, or map it with a target() step in "
                f"{own_steps}."
            )
        return (
            f"{self.reason} Pass {guess} to map it as follows, or leave it out: "
            f"{self.preparation.steps[-1].text}"
        )
