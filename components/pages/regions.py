"""Sending only what has changed.

The screen is a tree of regions. The browser reports the signature of each region that it shows,
and gets back those whose signature is different now.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dash import html

#: As a region's key: leave whatever the browser shows.
KEEP = object()


@dataclass(frozen=True)
class Region:
    id: str
    #: Everything that `build` depends on, apart from its parts and the values of controls.
    key: Any
    #: From the elements of the parts to this region's children.
    build: Callable[..., Any]
    parts: Sequence["Region"] = ()
    class_name: str = ""

    @property
    def signature(self) -> str:
        if self.key is KEEP:
            return ""
        facts = (self.key, [part.id for part in self.parts])
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@dataclass
class Update:
    """What turns the screen that a browser shows into the one that it should."""

    shown: Mapping[str, str]
    children: dict[str, Any] = field(default_factory=dict)
    signatures: dict[str, str] = field(default_factory=dict)

    def add(self, region: Region) -> None:
        if region.key is KEEP or self.shown.get(region.id) == region.signature:
            self.signatures[region.id] = self.shown.get(region.id, "")
            for part in region.parts:
                self.add(part)
        else:
            self.children[region.id] = self._build(region)

    def _build(self, region: Region) -> Any:
        self.signatures[region.id] = region.signature
        return region.build(
            *(html.Div(self._build(p), id=p.id, className=p.class_name) for p in region.parts)
        )
