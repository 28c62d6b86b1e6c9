"""The lines of a preparation. They look like Python, but are only parsed and never run as code."""

import ast
import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from ...data.variables import level_text
from ...errors import InputError, listed
from .functions import FUNCTIONS, Evaluation

#: The lines that are no assignments, each with the fewest and most arguments that it takes.
STATEMENTS = {
    "inputs": (1, np.inf),
    "margin": (1, 1),
    "output": (1, 1),
    "target": (1, 1),
    "classes": (2, np.inf),
    "threshold": (1, 1),
}
MAX_LENGTH = 1_000_000
_TEXT_OR_NAME = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|`((?:\\.|[^`\\])*)`""")
_ESCAPES = {"\\": "\\\\", "`": "\\`", "\n": "\\n", "\r": "\\r"}
_OPERATORS: Mapping[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}
_NODES = (
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.Name),
    *(ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Load, ast.In, ast.NotIn, *_OPERATORS),
)


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    #: The columns that it makes, or else the statement that it is.
    targets: tuple[str, ...]
    statement: str
    #: A statement's arguments, or an assignment's formula.
    arguments: tuple[ast.expr, ...]
    #: The columns that it reads, in order.
    reads: tuple[str, ...]

    def evaluate(self, run: Evaluation) -> list[Any]:
        """The value of each argument."""
        run.making = next(iter((*self.targets, *self.reads)), "")
        try:
            with np.errstate(all="ignore"):
                return [_evaluate(argument, run) for argument in self.arguments]
        except InputError as error:
            raise type(error)(f"In “{_short(self.text)}”: {error}") from error
        except (TypeError, ValueError, AttributeError, LookupError, OverflowError) as error:
            raise InputError(
                f"In “{_short(self.text)}”, a function is given the wrong number or kind of values."
            ) from error


def quote(name: str) -> str:
    """A column's name as a formula writes it."""
    if name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and name[:2] != "__":
        return name
    return "`" + "".join(_ESCAPES.get(letter, letter) for letter in name) + "`"


def literal(value: Any) -> str:
    """A level or a number as a formula writes it."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str):
        return repr(value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return level_text(value) if is_number and abs(value) < 1e15 else repr(level_text(value))


@lru_cache(4096)
def parse(text: str) -> tuple[Line, ...]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"A step holds at most {MAX_LENGTH:,} letters.")
    names: dict[str, str] = {}

    def hide(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        name = re.sub(r"\\(.)", lambda m: {"n": "\n", "r": "\r"}.get(m[1], m[1]), found[1])
        names[key := f"__{len(names)}"] = name
        return key

    rows = [row.strip() for row in text.replace("\r\n", "\n").split("\n")]
    try:
        tree = ast.parse(_TEXT_OR_NAME.sub(hide, "\n".join(rows)))
        return tuple(
            _line(node, " ".join(rows[node.lineno - 1 : node.end_lineno]), names)
            for node in tree.body
        )
    except SyntaxError as error:
        row = rows[min(error.lineno or 1, len(rows)) - 1]
        raise InputError(
            f"“{_short(row)}” cannot be read. Write name = formula, with text in quotation marks "
            "and a name that has spaces between backticks."
        ) from error
    except (RecursionError, MemoryError) as error:
        raise InputError("A formula is nested too deeply. Split it into several lines.") from error


def _line(node: ast.stmt, text: str, names: Mapping[str, str]) -> Line:
    targets, statement = [], ""
    match node:
        case ast.Assign(targets=[ast.Name() as target], value=value):
            targets, arguments = [target], [value]
        case ast.Assign(targets=[ast.Tuple(elts=several)], value=value) if all(
            isinstance(target, ast.Name) for target in several
        ):
            targets, arguments = [t for t in several if isinstance(t, ast.Name)], [value]
        case ast.Expr(value=ast.Call(func=ast.Name(id=statement), args=arguments, keywords=[])) if (
            statement in STATEMENTS
            and STATEMENTS[statement][0] <= len(arguments) <= STATEMENTS[statement][1]
        ):
            pass
        case _:
            raise InputError(
                f"“{_short(text)}” must be name = formula, or one of {listed(STATEMENTS)}."
            )
    reads = []
    for argument in arguments:
        nodes = list(ast.walk(argument))
        called = [part.func for part in nodes if isinstance(part, ast.Call)]
        if unknown := [f for f in called if getattr(f, "id", None) not in FUNCTIONS]:
            known = ", ".join(sorted(FUNCTIONS))
            raise InputError(
                f"There is no function “{ast.unparse(unknown[0])}”. Use one of {known}."
            )
        if not all(isinstance(part, _NODES) for part in nodes):
            raise InputError(f"“{_short(text)}” holds something that a formula cannot.")
        for part in nodes:
            if isinstance(part, ast.Name) and part not in called:
                part.id = names.get(part.id, part.id)
                reads.append(part.id)
    made = tuple(names.get(target.id, target.id) for target in targets)
    return Line(text, made, statement, tuple(arguments), tuple(reads))


def _evaluate(node: ast.expr, run: Evaluation) -> Any:
    def numbers(part: ast.expr) -> Any:
        return run.numbers(_evaluate(part, run))

    match node:
        case ast.Name(id=name):
            return run.columns[name]
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return FUNCTIONS[name](run, *(_evaluate(argument, run) for argument in arguments))
        case ast.BinOp(left=left, op=operator, right=right):
            return _OPERATORS[type(operator)](numbers(left), numbers(right))
        case ast.UnaryOp(op=operator, operand=operand) if not isinstance(operand, ast.Constant):
            return _OPERATORS[type(operator)](numbers(operand)).astype(float)
        case ast.BoolOp(op=operator, values=values):
            return reduce(_OPERATORS[type(operator)], map(numbers, values)).astype(float)
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            choices = (run.series(_evaluate(part, run)) for part in (body, otherwise))
            return np.where(numbers(test) != 0, *choices)
        case ast.Compare(left=left, ops=operators, comparators=others):
            sides = [_evaluate(side, run) for side in (left, *others)]
            met = [_compare(run, *pair) for pair in zip(operators, sides, sides[1:], strict=False)]
            return np.asarray(reduce(np.logical_and, met), dtype=float)
    return _constant(node)


@lru_cache(1024)
def _constant(node: ast.expr) -> Any:
    return ast.literal_eval(node)


def _compare(run: Evaluation, operator: ast.cmpop, left: Any, right: Any) -> Any:
    """Levels are compared by their text."""
    by_text = isinstance(operator, ast.Eq | ast.NotEq) and isinstance(right, str)
    if by_text or isinstance(operator, ast.In | ast.NotIn):
        if isinstance(right, str):
            found = run.has_text(left, right)
        else:
            found = run.by_level(left, set(map(level_text, right)).__contains__, False)
        return found if isinstance(operator, ast.Eq | ast.In) else ~found
    return _OPERATORS[type(operator)](run.numbers(left), run.numbers(right))


def _short(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:79]}…"
