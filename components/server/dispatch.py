"""Carrying out a request's actions."""

from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from ...explain import InputError
from ..formatting import url_lists
from ..state import actions, observations
from ..state.view import read_address
from ..workspaces import changes
from ..workspaces.registry import WorkspaceRegistry
from ..workspaces.stored import StoredWorkspace
from .protocol import Action, Request
from .services import RequestContext, workspace_key

NO_BOARD = "The board needs a working model. Add a model file, or fit one here."
GONE = "That workspace has been deleted, so nothing was changed."
_WITHOUT_MODELS = ("rows", "page", "lesson", "learn:")


def dispatch(context: RequestContext, request: Request) -> tuple[str, Any, list[str]]:
    """The address and the browser's store after the actions, and what could not be done.

    Each action goes through the address, so none can reach a view that a link could not.
    """
    address, store, problems = request.address, request.store, []
    for action in request.actions:
        key = workspace_key(address)
        if key and key not in context.registry and action.name != "example":
            # The workspace that is shown instead must not take what was meant for that one.
            problems.append(GONE)
            break
        stored = context.stored_at(address)
        apply = partial(_apply, context.registry, stored, action, address)
        try:
            if stored and action.name != "example":
                which = (context.owner, request.visitor, action.id)
                address, _ = context.services.idempotency.once(which, partial(apply, None))
            else:
                address, store = apply(store)
        except InputError as error:
            problems.append(str(error))
        if action.name == "workspace:delete":
            break
    return address, store, problems


def _apply(
    registry: WorkspaceRegistry,
    stored: StoredWorkspace | None,
    action: Action,
    address: str,
    store: Any,
) -> tuple[str, Any]:
    name, value = action.name, action.value
    if stored and not stored.loaded and name not in ("example", "workspace:delete"):
        with suppress(InputError):
            stored.load()
    view, _ = read_address(address, registry, store)
    if name == "example":
        page = view.page if view.workspace.models else "board"
        kept = {"methods": url_lists.join(view.methods), "page": page}
        return "?" + urlencode({"example": value, **kept}), store
    if name.startswith("workspace:"):
        if stored is None:
            raise InputError("This workspace cannot be changed.")
        if name == "workspace:delete":
            registry.delete(stored)
            return "?page=data", store
        changes.apply(stored, name.removeprefix("workspace:"), value)
        kept = {"page": "data", "rows": str(view.row_page)}
        return "?" + urlencode({"example": stored.key, **kept}), store
    if not view.workspace.models and value == "board":
        raise InputError(NO_BOARD)
    if not view.workspace.models and not name.startswith(_WITHOUT_MODELS):
        return address, store
    after = actions.apply(view, name, value)
    if after.saved != view.saved:
        store = observations.save(store, view.workspace, view.saved, after.saved)
    return after.address, store
