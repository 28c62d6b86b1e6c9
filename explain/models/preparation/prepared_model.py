"""A model behind its preparation. It takes the table's own columns."""

import ast
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...data.variables import Variable, level_text
from ...errors import InputError, ModelError
from ...progress import batches
from ..binding import CALL_CELLS, translate
from ..model import Model
from ..worker.estimator import MARGIN
from .functions import Evaluation
from .steps import Preparation, run_lines


def as_known(column: pd.Series, known: Sequence[Any] | None) -> pd.Series:
    """A column in the spellings of the levels that a model or an encoder knows."""
    if not known or column.dtype == "category":
        return column
    places, levels = pd.factorize(column)
    values = translate(levels.tolist(), known)
    values = values if (places < 0).any() else values[:-1]
    numeric = not any(isinstance(value, str) or value is None for value in values)
    return pd.Series(values, dtype=None if numeric else object).take(places).reset_index(drop=True)


def start_run(model: Model, frame: pd.DataFrame) -> Evaluation:
    """An evaluation on a table's rows, in which the model's saved transformers can be called."""

    def transform(label: str, columns: list[pd.Series]) -> tuple[Floats, Bools]:
        part = next((p for p in model.parts if p.label == label and p.kind == "transformer"), None)
        if part is None or part.width != len(columns):
            raise InputError(f"No saved transformer “{label}” takes {len(columns)} columns.")
        names = part.inputs if isinstance(part.inputs, tuple) else range(part.width)
        columns = [as_known(column, part.levels.get(j)) for j, column in enumerate(columns)]
        given = pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
        usable = np.ones(len(given), dtype=bool)
        try:
            return model.transform(given, label), ~usable
        except ModelError:
            for j, column in enumerate(columns):
                known = column.isin(part.levels[j]) if j in part.levels else column.notna()
                usable &= known.to_numpy()
            if usable.all() or not usable.any():
                raise
        made = model.transform(given[usable], label)
        outputs = np.full((len(given), made.shape[1]), np.nan)
        outputs[usable] = made
        return outputs, ~usable

    frame = frame.reset_index(drop=True)
    return Evaluation({str(name): column for name, column in frame.items()}, len(frame), transform)


def lacks_values(inputs: pd.DataFrame) -> Bools:
    """For each row, whether any of its values is missing or infinite."""
    floats = inputs.select_dtypes("floating").to_numpy(float, na_value=np.nan)
    return np.asarray(inputs.isna().to_numpy().any(axis=1) | np.isinf(floats).any(axis=1))


def _is_float_column(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == float


def input_frame(model: Model, run: Evaluation, inputs: Sequence[str]) -> pd.DataFrame:
    """Some of an evaluation's columns, under the model's names and in its levels."""
    names = model.inputs if isinstance(model.inputs, tuple) else inputs
    names = names if len(set(names)) == len(names) else [str(j) for j in range(len(names))]
    columns = {}
    for j, (name, source) in enumerate(zip(names, inputs, strict=True)):
        values, known = run.columns[source], model.levels.get(j)
        if _is_float_column(values) and not known and not model.categories.get(j):
            # Making a Series of each of hundreds of dummies takes longer than the model.
            columns[name] = values
            continue
        column = as_known(run.series(values), known)
        if model.categories.get(j) and column.dtype != "category":
            levels = pd.Index(
                [v for v in known if pd.notna(v)] if known else sorted(set(column.dropna()))
            )
            column = pd.Series(pd.Categorical.from_codes(levels.get_indexer(column), levels))
        columns[name] = column
    return pd.DataFrame(columns, copy=False)


class PreparedModel(Model):
    def __init__(self, model: Model, preparation: Preparation, available: Collection[str]) -> None:
        self.model, self.preparation, self.name = model, preparation, model.name
        self._lines, self._given = preparation.lines, preparation.inputs
        self._margin, self._output = (
            preparation.statement("margin"),
            preparation.statement("output"),
        )
        count = len(model.inputs) if isinstance(model.inputs, tuple) else model.inputs
        if count not in (None, len(self._given)):
            raise InputError(
                f"The model takes {count} inputs, and inputs() names {len(self._given)}."
            )
        self.inputs = self.columns = columns = tuple(preparation.table_columns(available))
        self.classes = tuple(preparation.constants("classes")) or model.classes
        if len(set(self.classes)) != len(model.classes) or (self._output and model.classes):
            raise InputError(
                "classes() needs a name for each of a classifier's classes, and output() is for a "
                "model that predicts a number."
            )
        self.scale, self.takes_categories = model.scale, model.takes_categories
        self.refuses_unseen, self.threshold = model.refuses_unseen, model.threshold
        self.has_own_decisions = model.has_own_decisions and not self._margin
        made = {name for line in self._lines for name in line.targets}
        read = {name for line in self._lines if line.targets for name in line.reads}
        passed = {j: columns.index(n) for j, n in enumerate(self._given) if n not in made | read}
        self.categories = {passed[j]: v for j, v in model.categories.items() if j in passed}
        self.levels = {passed[j]: known for j, known in model.levels.items() if j in passed}
        #: For each column that is used only by its levels: the texts of those that can be taken.
        self._coded = self._find_coded(columns)
        self.levels = dict.fromkeys(self._coded, ()) | self.levels

    def _find_coded(self, columns: Sequence[str]) -> dict[int, set[str] | None]:
        coded: dict[int, set[str] | None] = {}
        numeric, changed = (
            set(self._given) - {n for ln in self._lines for n in ln.targets},
            set[str](),
        )
        parts = {part.label: part for part in self.model.parts}
        for line in (line for line in self._lines if line.targets):
            known: dict[str, set[str] | None] = {}
            match line.arguments[0]:
                case ast.Call(
                    func=ast.Name(id="codes"), args=[ast.Name(id=name), ast.Dict(keys=keys)]
                ):
                    known[name] = {level_text(ast.literal_eval(key)) for key in keys if key}
                case ast.Compare(left=ast.Name(id=name), ops=[ast.Eq() | ast.NotIn()]):
                    known[name] = None
                case ast.Call(
                    func=ast.Name(id="transform"), args=[ast.Constant(value=label), *given]
                ):
                    levels = parts[str(label)].levels if label in parts else {}
                    known = {getattr(a, "id", ""): None for j, a in enumerate(given) if j in levels}
                case ast.Call(func=ast.Name(id="required" | "fill" | "missing")):
                    continue
            numeric.update(name for name in line.reads if name not in known and name not in changed)
            for name in known.keys() & set(columns) - changed:
                coded[columns.index(name)] = known[name] or coded.get(columns.index(name))
            changed.update(line.targets)
        return {j: texts for j, texts in coded.items() if texts or columns[j] not in numeric}

    def known_levels(self, position: int, variable: Variable) -> tuple[Any, ...] | None:
        if texts := self._coded.get(position):
            return tuple(
                level
                for level in variable.levels
                if level_text(level).strip() in texts or level_text(level) in texts
            )
        return self.levels.get(position) or None

    def run(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Evaluation]:
        """The model's inputs, also for rows that a step refuses."""
        run = start_run(self.model, frame)
        run_lines(self._lines, run)
        inputs = input_frame(self.model, run, self._given)
        if self._margin:
            inputs[MARGIN] = run.numbers(self._margin.evaluate(run)[0])
        return inputs, run

    def row_states(self, frame: pd.DataFrame) -> tuple[Bools, Bools]:
        """The rows that a step refuses, and those whose inputs are missing or infinite."""
        try:
            return self._row_states(frame, 2 * CALL_CELLS // len(self._given))
        except ModelError:
            # A saved encoder fails on a block of which it takes no row.
            return self._row_states(frame, len(frame))

    def _row_states(self, frame: pd.DataFrame, block_rows: int) -> tuple[Bools, Bools]:
        refused, lacking, reason = np.zeros(len(frame), bool), np.zeros(len(frame), bool), ""
        for block in batches(len(frame), block_rows):
            inputs, run = self.run(frame.iloc[block])
            refused[block], reason = run.refused, reason or run.reason
            lacking[block] = lacks_values(inputs)
        if refused.all():
            raise InputError(f"No row can be given to the model: {reason}.")
        return refused, lacking

    def _inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        inputs, run = self.run(frame)
        if run.refused.any():
            raise ModelError(f"The model cannot take this row: {run.reason}. Change that value.")
        return inputs

    def call(self, frame: pd.DataFrame) -> Any:
        outputs = self.model.call(self._inputs(frame))
        return self.preparation.output(np.ravel(outputs).astype(float)) if self._output else outputs

    def decide(self, frame: pd.DataFrame) -> Ints:
        return self.model.decide(self._inputs(frame))

    def features(self, member: int, frame: pd.DataFrame, changes: bool = False) -> Any:
        return self.model.features(member, self._inputs(frame), changes)

    def row_cells(self, frame: pd.DataFrame) -> int:
        return self.model.row_cells(self._inputs(frame))

    def structure(self) -> Any:
        """The fast path finds out for itself whether the steps go column by column."""
        structure = None if self._margin else self.model.structure()
        if structure is None:
            return None
        links = self._output_links() if self._output else []
        by_column = all(len(set(line.reads)) <= 1 for line in self._lines if line.targets)
        members = [
            {
                **member,
                "direct": False,
                "copies": [],
                "by_column": by_column and member["by_column"],
                "links": [*member["links"], *links],
            }
            for member in structure[0]
        ]
        return members, structure[1]

    def _output_links(self) -> list[Any]:
        """a + bx, or else a + b exp(cx), through three points. A wrong one fails verification."""
        low, middle, high = self.preparation.output(np.array([0.0, 1, 2]))
        if np.isclose(high - middle, middle - low, rtol=1e-9, atol=0):
            return [["affine", [middle - low, low]]]
        ratio = (high - middle) / (middle - low)
        size = (middle - low) / (ratio - 1)
        return [["affine", [np.log(ratio), 0]], ["exp", []], ["affine", [size, low - size]]]
