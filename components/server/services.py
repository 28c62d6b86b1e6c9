"""What all visitors share, and one visitor's way to it."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from ..compute.cards import ContentCache
from ..compute.jobs import JobQueue
from ..workspaces.cache import WorkspaceCache
from ..workspaces.registry import WorkspaceRegistry
from ..workspaces.stored import StoredWorkspace
from .access import Caller
from .idempotency import IdempotencyCache

_OWNER = Caller("", admitted=True)


@dataclass(frozen=True)
class Services:
    jobs: JobQueue = field(default_factory=JobQueue)
    contents: ContentCache = field(default_factory=ContentCache)
    workspaces: WorkspaceCache = field(default_factory=WorkspaceCache)
    idempotency: IdempotencyCache = field(default_factory=IdempotencyCache)


@dataclass(frozen=True)
class RequestContext:
    #: The workspaces that this browser sees.
    registry: WorkspaceRegistry
    services: Services = field(default_factory=Services)
    caller: Caller = _OWNER

    @property
    def owner(self) -> str:
        """Names the browser, where browsers take turns."""
        return self.caller.name if self.caller.personal_link else ""

    def stored_at(self, address: str) -> StoredWorkspace | None:
        """The workspace that an address shows, if it is a stored one."""
        key = workspace_key(address)
        stored = self.registry.stored(key if key in self.registry else next(iter(self.registry)))
        if stored is not None:
            self.services.workspaces.use(stored)
        return stored


def workspace_key(address: str) -> str:
    return dict(parse_qsl(address.removeprefix("?"))).get("example", "")
