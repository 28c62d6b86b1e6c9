"""Which workspaces each browser sees."""

import threading
from dataclasses import replace

from ..workspaces.policy import VISITOR_POLICY, Policy
from ..workspaces.registry import WorkspaceRegistry
from .access import Access


def policy_for(access: Access) -> Policy:
    usual = replace(VISITOR_POLICY, downloads=access.downloads) if access.shared else Policy()
    return replace(usual, uploads=access.uploads)


class VisitorRegistries:
    """On this machine everyone shares one home. With a token, each browser has its own."""

    def __init__(self, registry: WorkspaceRegistry, access: Access) -> None:
        self._policy, self._folder = policy_for(access), registry.folder / "visitors"
        self._apart = access.shared and access.uploads
        self._registries: dict[str, WorkspaceRegistry] = {}
        self._lock = threading.Lock()
        self._common = registry
        if access.shared or not access.uploads:
            self._common = WorkspaceRegistry(
                registry.shared_workspaces(), self._folder / "nobody", self._policy
            )

    def registry(self, owner: str, writing: bool = False) -> WorkspaceRegistry:
        """A browser gets a home of its own once it is `writing` to it."""
        if not self._apart:
            return self._common
        with self._lock:
            if owner not in self._registries and (writing or (self._folder / owner).exists()):
                fixed = list(self._common.values())
                self._registries[owner] = WorkspaceRegistry(
                    fixed, self._folder / owner, self._policy
                )
            return self._registries.get(owner, self._common)
