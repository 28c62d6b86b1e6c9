"""The tree of the variables' associations, with the groups that a cut makes of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...explain.formatting import fixed, number
from ...explain.results import Aspects
from ..formatting.labelled_result import LabelledResult
from . import style
from .axes import Scale, labels_width, rows_axis
from .builder import Canvas, Figure, FigureBuilder, Panel, selects
from .contributions import max_rows
from .text import lines, shorten, swatch

MAX_LEAVES = 24
#: Up to this many groups are named in a key. More are named where the pointer rests.
MAX_KEYED = 6


@dataclass(frozen=True)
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
        forks: dict[str, list[tuple[float | None, float | None]]] = {}
        self._place(tree, forks)
        for colour, corners in forks.items():
            xs, ys = zip(*corners, strict=True)
            self.panel.line(xs, ys, colour, 1.2 if colour == style.GREY else 2.2)
        variables = self.result.table["variable"]
        self.panel.points(
            [leaf.association for leaf in self.leaves],
            range(len(self.leaves)),
            {"color": list(map(self._colour, self.leaves)), "size": 0.55 * self.panel.builder.font},
            hovertext=list(map(self._hover, self.leaves)),
            customdata=[selects("variable", variables[leaf.members[0]]) for leaf in self.leaves],
        )

    def _place(
        self, branch: _Branch, forks: dict[str, list[tuple[float | None, float | None]]]
    ) -> float:
        """A branch's height. Its lines are added to `forks`, by colour."""
        if not branch.parts:
            return self.leaves.index(branch)
        top, bottom = (self._place(part, forks) for part in branch.parts)
        starts, end = [part.association for part in branch.parts], branch.association
        corners = [(starts[0], top), (end, top), (end, bottom), (starts[1], bottom), (None, None)]
        forks.setdefault(self._colour(branch), []).extend(corners)
        return (top + bottom) / 2

    def _colour(self, branch: _Branch) -> str:
        [name, *others] = set(self.result.table["group"].iloc[list(branch.members)])
        return style.GREY if others else self.colours.get(name, style.GREY)

    def _hover(self, leaf: _Branch) -> str:
        result, first = self.result, leaf.members[0]
        group = result.table["group"][first]
        named = ", ".join(result.labels[j] for j in leaf.members[:6]) + ", …" * (
            len(leaf.members) > 6
        )
        if group not in result.groups:
            return lines(named, f"In no group at a cut of {number(result.cut)}")
        return lines(
            named, f"Group: {group}", f"Least association: {fixed(result.weakest(group), 2)}"
        )
