"""Which workspaces each browser sees."""

import threading
from dataclasses import replace

from ..workspaces.policy import VISITOR, Rules
from ..workspaces.registry import Home
from .access import Access


def rules_for(access: Access) -> Rules:
    usual = replace(VISITOR, downloads=access.downloads) if access.shared else Rules()
    return replace(usual, uploads=access.uploads)


class Visitors:
    """On this machine everyone shares one home. With a token, each browser has its own."""

    def __init__(self, home: Home, access: Access) -> None:
        self._rules, self._folder = rules_for(access), home.folder / "visitors"
        self._apart = access.shared and access.uploads
        self._homes: dict[str, Home] = {}
        self._lock = threading.Lock()
        self._common = home
        if access.shared or not access.uploads:
            self._common = Home(home.on_show(), self._folder / "nobody", self._rules)

    def home(self, owner: str, writing: bool = False) -> Home:
        """A browser gets a home of its own once it is `writing` to it."""
        if not self._apart:
            return self._common
        with self._lock:
            if owner not in self._homes and (writing or (self._folder / owner).exists()):
                fixed = list(self._common.values())
                self._homes[owner] = Home(fixed, self._folder / owner, self._rules)
            return self._homes.get(owner, self._common)
