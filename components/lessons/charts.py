"""What the lessons' charts share."""

from collections.abc import Sequence
from typing import Any

from ..figures import style
from ..figures.axes import Scale, xy_panel
from ..figures.builder import Canvas, FigureBuilder, Panel
from ..figures.text import swatch

BLUE, ORANGE, _, RED = style.MODEL_COLOURS[:4]
PALE = style.faded(style.GREY, 0.4)


def plane(canvas: Canvas, x: Scale, y: Scale, key: Sequence[tuple[str, str, str]]) -> Panel:
    """One pair of axes under a key of (colour, glyph, text) entries."""
    builder = FigureBuilder(canvas)
    builder.key([(swatch(colour, glyph), text) for colour, glyph, text in key])
    builder.used += 4
    return xy_panel(builder, builder.rest(), x, y)


def dots(panel: Panel, x: Any, y: Any, colour: str, size: Any = 6, **marker: Any) -> None:
    look = {"color": colour, "size": size, "line": {"width": 0}, "opacity": 1} | marker
    panel.points([float(v) for v in x], [float(v) for v in y], look)


def evaluated_points(panel: Panel, x: Any, y: Any, bad: Any, size: float = 7) -> None:
    """Points that the model is asked about, with crosses for those that are not like the data."""
    dots(panel, x[~bad], y[~bad], style.faded(BLUE, 0.8), size)
    dots(panel, x[bad], y[bad], RED, size + 1, symbol="x")
