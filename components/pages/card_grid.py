"""How wide each card is. The server decides, because figures are laid out for their width."""

import math
from collections.abc import Sequence
from itertools import pairwise

from ..figures.builder import Canvas

#: These three mirror assets/board.css: the grid's columns, and the room around a chart.
COLUMNS = 60
GAP = 14
PADDING = 15

_MIN_CARD = 310


def spans(widths: Sequence[float], board: float) -> list[int]:
    """Grid columns for cards that ask for `widths` ordinary cards each. Every row is filled.

    An infinite width stands for two cards, which share a row.
    """
    capacity = min(max(board // _MIN_CARD, 1), 3 if board < 1500 else 4)
    rows: list[list[float]] = []
    for asked in widths:
        width = min(asked, capacity)
        if asked == math.inf:
            rows += [[capacity / 2] * 2] if capacity > 1 else [[1], [1]]
        elif rows and sum(rows[-1]) + width <= capacity:
            rows[-1].append(width)
        else:
            rows.append([width])
    for above, row in pairwise(rows):
        if sum(row) == 1 and len(above) > 2 and above[-1] == 1:
            row.insert(0, above.pop())
    columns = []
    for row in rows:
        shares = [round(COLUMNS * width / sum(row)) for width in row[:-1]]
        columns += [*shares, COLUMNS - sum(shares)]
    return columns


def canvas_for(span: int, board: float, window_height: float, enlarged: bool) -> Canvas:
    width = int((board + GAP) * span / COLUMNS - GAP - 2 * PADDING)
    if enlarged and width > 700:
        return Canvas(width, max(window_height // 20 * 20 - 330, 340), 16)
    return Canvas(width, 240 if width < 520 else 260, 12 if board < 1500 else 13)


def slide_canvas(canvas: Canvas, room: float) -> Canvas:
    """Type that reads from the back of a hall. `room` is the height that the words leave."""
    font = min(max(min(canvas.width // 62, room // 22), canvas.font), 26)
    return Canvas(canvas.width, room, font, slide=True)
