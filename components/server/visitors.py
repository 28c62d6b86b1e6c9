"""Which workspaces each browser sees."""

import threading
from contextlib import suppress
from dataclasses import replace

from ...explain import InputError
from ..workspaces.observation_file import ObservationFile
from ..workspaces.policy import GUEST_POLICY, VISITOR_POLICY, Policy
from ..workspaces.quota import Quota, usage
from ..workspaces.registry import WorkspaceRegistry
from .access import Caller
from .settings import Access

VISITORS_FOLDER = "visitors"


def policy_for(access: Access) -> Policy:
    if not access.uploads:
        return GUEST_POLICY
    return replace(VISITOR_POLICY, downloads=access.downloads) if access.shared else Policy()


class VisitorRegistries:
    """The owner has the home, and with a token each visitor has a folder in it.

    A guest, who lacks the secret or looks at a view-only demo, has only saved observations.
    """

    def __init__(self, registry: WorkspaceRegistry, access: Access) -> None:
        self._home, self._access, self._policy = registry, access, policy_for(access)
        self._folder = registry.folder / VISITORS_FOLDER
        self._guests = registry.folder / "guests"
        self._registries: dict[str, WorkspaceRegistry] = {}
        self._lock = threading.Lock()
        # Opening a registry clears away what a crash has left in it.
        for folder in self._folder.glob("*"):
            WorkspaceRegistry([], folder)

    def has_stored(self, name: str) -> bool:
        return usage(self._folder / name).bytes > 0

    def registry(self, caller: Caller, uploading: bool = False) -> WorkspaceRegistry:
        """With what other processes have stored by now."""
        if not (caller.admitted and self._access.uploads):
            return self._guest(caller)
        if self._access.shared:
            registry = self._visitor(caller, uploading)
        else:
            registry = self._home
            self._adopt_observations(caller)
        registry.refresh()
        return registry

    def _guest(self, caller: Caller) -> WorkspaceRegistry:
        shown = [w for w in self._home.fixed.values() if caller.admitted or w.is_example]
        return WorkspaceRegistry(shown, self._guests / caller.name, GUEST_POLICY)

    def _visitor(self, caller: Caller, uploading: bool) -> WorkspaceRegistry:
        """It is kept in memory once it has uploads."""
        with self._lock:
            if (registry := self._registries.get(caller.name)) is None:
                fixed, folder = list(self._home.fixed.values()), self._folder / caller.name
                registry = WorkspaceRegistry(fixed, folder, self._policy, caller.address)
                if uploading or registry.all_stored:
                    self._registries[caller.name] = registry
            return registry

    def _adopt_observations(self, caller: Caller) -> None:
        """Those that this browser saved before it had the secret."""
        file = ObservationFile(Quota(self._guests / caller.name, GUEST_POLICY))
        with suppress(InputError, OSError):
            if file.path.exists() and self._home.observations.adopt(file.content()):
                file.path.unlink()
