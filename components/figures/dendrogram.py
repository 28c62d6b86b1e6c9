"""The tree of the variables' associations, with the groups that a cut makes of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...explain.formatting import fixed
from ...explain.results import Aspects
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import some_of
from . import style
from .axes import Scale, labels_width, rows_axis
from .builder import Canvas, Figure, FigureBuilder, Panel
from .contributions import max_rows
from .text import lines, shorten, swatch

MAX_LEAVES = 24
#: Up to this many groups are named in a key. More are named where the pointer rests.
MAX_KEYED = 6


@dataclass(frozen=True, eq=False)
class _Branch:
    #: The variables under it, by position.
    members: tuple[int, ...]
    #: That of its least associated pair.
    association: float = 1
    #: Empty where it is drawn as one row.
    parts: tuple["_Branch", ...] = ()

    def leaves(self) -> Iterator["_Branch"]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()


def dendrogram(series: Sequence[LabelledResult[Aspects]], canvas: Canvas) -> Figure:
    """The tree depends on the data alone, so only the first result is drawn."""
    builder, result = FigureBuilder(canvas), series[0].result
    row = 1.4 * builder.font
    limit = 2 * max_rows(builder) + 1 if canvas.slide else max(MAX_LEAVES, canvas.height // row - 6)
    tree = _tree(result, int(limit))
    leaves, names = list(tree.leaves()), result.table["group"].tolist()
    drawn = [n for n in dict.fromkeys(names[v.members[0]] for v in leaves) if n in result.groups]
    # A colour goes by the place in the tree, so that neighbours differ. Grey is for no group.
    palette = [colour for colour in style.GROUP_COLOURS if len({*bytes.fromhex(colour[1:])}) > 1]
    colours = {name: palette[place % len(palette)] for place, name in enumerate(drawn)}
    if len(colours) <= (3 if canvas.slide else MAX_KEYED):
        builder.key([(swatch(colour), name) for name, colour in colours.items()])
    if len(tree.members) < len(names):
        builder.key([("", f"{len(tree.members)} of {len(names):,} variables; the CSV has all.")])
    box = builder.rest((len(leaves) + 1) * row + builder.axis_height)
    labels = [[_label(builder, result, leaf, min(0.42 * box.width, 280))] for leaf in leaves]
    plot = box.inset(builder.font, row, labels_width(builder, labels), builder.axis_height)
    scale = Scale((-0.02, 1.02), "Association (1 = they always go together)")
    builder.title_below(box, plot, scale.title)
    across = scale.across(builder, plot.width) | {"showgrid": False}
    # With the leaves on the right, the cut moves the same way as its slider.
    panel = builder.panel(plot, across, rows_axis(builder, labels) | {"side": "right"})
    for name, colour in colours.items():
        ys = [y for y, leaf in enumerate(leaves) if names[leaf.members[0]] == name]
        _band(panel, result.cut, ys, colour)
    _Painter(panel, result, leaves, colours).draw(tree)
    panel.line([result.cut] * 2, [-0.5, len(leaves) - 0.5], style.GREY, 1.5, dash="dash")
    builder.label(
        "<b>Cut</b>", plot.left + plot.width * (0.02 + result.cut) / 1.04, box.top, "center"
    )
    return builder.figure()


def _tree(result: Aspects, limit: int) -> _Branch:
    """With at most `limit` rows. Lone variables go first, and then the closest share a row."""
    kept = _kept(result, limit)
    excess = len(kept) - limit
    branches = [_Branch((j,)) if j in kept else None for j in range(len(result.labels))]
    for left, right, distance, _ in result.linkage.tolist():
        parts = tuple(part for part in (branches[int(left)], branches[int(right)]) if part)
        if len(parts) < 2:
            branches.append(parts[0] if parts else None)
            continue
        parts = tuple(sorted(parts, key=lambda part: (-len(part.members), part.members)))
        joined = _Branch(parts[0].members + parts[1].members, 1 - distance, parts)
        branches.append(replace(joined, parts=()) if excess > 0 else joined)
        excess -= 1
    assert branches[-1] is not None
    return branches[-1]


def _kept(result: Aspects, limit: int) -> set[int]:
    """The largest groups and, as far as there is room, the variables that come closest to one."""
    names, groups = result.table["group"].tolist(), list(result.groups)[:limit]
    grouped = [j for j, name in enumerate(names) if name in groups]
    closest = (result.associations.to_numpy() - np.eye(len(names))).max(axis=1)
    alone = [
        j for j in np.argsort(-closest, kind="stable").tolist() if names[j] not in result.groups
    ]
    return {*grouped, *alone[: max(limit - len(grouped), 0)]}


def _label(builder: FigureBuilder, result: Aspects, leaf: _Branch, width: float) -> str:
    more = f" + {len(leaf.members) - 1} more" if leaf.members[1:] else ""
    room = width - builder.measure(more)
    return shorten(result.labels[leaf.members[0]], room, builder.font) + more


def _band(panel: Panel, cut: float, ys: Sequence[int], colour: str) -> None:
    panel.add(
        "bar",
        orientation="h",
        y=[(ys[0] + ys[-1]) / 2],
        x=[1.02 - cut],
        base=cut,
        width=len(ys) - 0.16,
        marker={"color": style.faded(colour, 0.16), "line": {"width": 0}},
    )


@dataclass(frozen=True)
class _Painter:
    panel: Panel
    result: Aspects
    leaves: list[_Branch]
    colours: dict[str, str]

    def draw(self, tree: _Branch) -> None:
        heights: dict[_Branch, float] = {}
        self._place(tree, heights)
        forks: dict[str, list[tuple[float | None, float | None]]] = {}
        for branch in (branch for branch in heights if branch.parts):
            top, bottom = ((part.association, heights[part]) for part in branch.parts)
            joint = [(branch.association, top[1]), (branch.association, bottom[1])]
            forks.setdefault(self._colour(branch), []).extend([top, *joint, bottom, (None, None)])
        for colour, corners in forks.items():
            xs, ys = zip(*corners, strict=True)
            self.panel.line(xs, ys, colour, 1.2 if colour == style.GREY else 2.2)
        joined = [branch for branch in heights if branch.members[1:]]
        self._dots({leaf: heights[leaf] for leaf in self.leaves}, 0.55)
        self._dots({b: heights[b] for b in joined}, 0.3, hovertext=list(map(self._hover, joined)))

    def _place(self, branch: _Branch, heights: dict[_Branch, float]) -> float:
        below = [self._place(part, heights) for part in branch.parts]
        heights[branch] = sum(below) / 2 if below else self.leaves.index(branch)
        return heights[branch]

    def _dots(self, heights: dict[_Branch, float], ems: float, **more: Any) -> None:
        marker = {"color": list(map(self._colour, heights)), "size": ems * self.panel.builder.font}
        self.panel.points([b.association for b in heights], list(heights.values()), marker, **more)

    def _group(self, branch: _Branch) -> str:
        """The name of the group that holds all of it, if one does."""
        [name, *others] = set(self.result.table["group"].iloc[list(branch.members)])
        return "" if others or name not in self.result.groups else name

    def _colour(self, branch: _Branch) -> str:
        return self.colours.get(self._group(branch), style.GREY)

    def _hover(self, branch: _Branch) -> str:
        names, group = [self.result.labels[j] for j in branch.members], self._group(branch)
        least = f"Least association: {fixed(branch.association, 2)}"
        return lines(some_of(names, 5), least, group and f"Group: {group}")
