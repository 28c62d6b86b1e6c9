"""Numbers as people write them: 1,234.5 and 1.234,5 and 1 234,5, with signs, currencies and %."""

import pyarrow as pa
import pyarrow.compute as pc

_CURRENCY = r"(?:[$€£¥₹] ?)?"


def _pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    )
    digits = rf"(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?"
    amount = rf"{_CURRENCY}{digits}(?: ?[%€£$])?"
    return (
        rf"(?i)^(?:[-+]?{amount}|{_CURRENCY}-{digits}|\({amount}\)|{digits}-|[-+]?inf(?:inity)?)$"
    )


def plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """With one kind of digit, minus sign and space."""
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    return pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[−–]", "-")


def fit(cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Which of the plain cells are numbers with this decimal mark."""
    return pc.match_substring_regex(cells, _pattern(decimal))


def parse(cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Plain cells that all fit, as whole numbers if all are written so and otherwise as floats."""
    negative = pc.match_substring_regex(cells, r"^\(|-$")
    percent = pc.match_substring(cells, "%")
    bare = pc.replace_substring_regex(
        cells, rf"[$€£¥₹%() '’{',' if decimal == '.' else '.'}]|^\+|-$", ""
    )
    bare = pc.replace_substring(bare, ",", ".")
    bare = pc.if_else(negative, pc.binary_join_element_wise("-", bare, ""), bare)
    # Moving the point in the text keeps 7.3% at exactly the float that 0.073 is.
    movable = pc.and_(percent, pc.invert(pc.match_substring(bare, "e", ignore_case=True)))
    numbers = cast(pc.if_else(movable, pc.binary_join_element_wise(bare, "e-2", ""), bare))
    rest = pc.and_not(percent, movable)
    return pc.if_else(rest, pc.divide(numbers, 100), numbers) if pc.any(rest).as_py() else numbers


def readings(text: str) -> list[float]:
    """The numbers that one cell may stand for, with either decimal mark."""
    cells = plain(pa.chunked_array([[text]]))
    return [parse(cells, mark)[0].as_py() for mark in ".," if fit(cells, mark)[0].as_py()]


def cast(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers as a program writes them. Raises ArrowInvalid for anything else."""
    floats = pc.cast(cells, pa.float64())
    if pc.any(pc.not_equal(floats, pc.floor(floats))).as_py():
        return floats
    try:
        return pc.cast(cells, pa.int64())
    except pa.ArrowInvalid:
        return floats
