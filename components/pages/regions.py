"""Sending only what has changed.

The screen is a tree of regions. The browser reports the signature of each region that it shows,
and gets back those whose signature is different now.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from dash import html

from ..compute.fingerprint import fingerprint


class Region:
    """`build(*arguments, *parts)` gives its children, the parts as their elements.

    The signature is the arguments' fingerprint. `build` may hold nothing else, so it cannot show
    what the signature does not cover. With `hold`, the browser keeps whatever it shows there.
    """

    def __init__(
        self,
        id: str,
        build: Callable[..., Any],
        *arguments: Any,
        parts: Sequence["Region"] = (),
        class_name: str = "",
        hold: bool = False,
    ) -> None:
        if not isinstance(build, FunctionType) or build.__closure__:
            raise TypeError(f"Region {id} must be built by a plain function of its arguments.")
        self.id, self.build, self.arguments = id, build, arguments
        self.parts, self.class_name, self.hold = parts, class_name, hold
        name = (build.__module__, build.__qualname__)
        self.signature = fingerprint(name, arguments, [part.id for part in parts])


@dataclass
class Update:
    """What turns the screen that a browser shows into the one that it should."""

    shown: Mapping[str, str]
    children: dict[str, Any] = field(default_factory=dict)
    signatures: dict[str, str] = field(default_factory=dict)

    def add(self, region: Region) -> None:
        if region.hold or self.shown.get(region.id) == region.signature:
            self.signatures[region.id] = self.shown.get(region.id, "")
            for part in region.parts:
                self.add(part)
        else:
            self.children[region.id] = self._build(region)

    def _build(self, region: Region) -> Any:
        self.signatures[region.id] = region.signature
        return region.build(
            *region.arguments,
            *(html.Div(self._build(p), id=p.id, className=p.class_name) for p in region.parts),
        )
