"""`whyboard`: serve the board.

Slow modules are imported inside the functions, so that the page is served while they load.
"""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from . import numpy_tools

if TYPE_CHECKING:
    from ..workspaces.registry import WorkspaceRegistry
    from ..workspaces.workspace import Workspace


def home_folder(home: str | os.PathLike[str] | None) -> Path:
    return Path(home or user_data_path("whyboard")).expanduser()


def open_registry(home: Path, first: "Sequence[Workspace]" = ()) -> "WorkspaceRegistry":
    """These workspaces, the examples, and those that are stored in a home folder."""
    from ...explain.examples import EXAMPLES
    from ..workspaces.registry import WorkspaceRegistry
    from ..workspaces.sources import from_example

    examples = [from_example(key, load()) for key, load in EXAMPLES.items()]
    return WorkspaceRegistry([*first, *examples], home)


def run(options: argparse.Namespace) -> None:
    # Before NumPy loads. Its idle threads would spin on a core that the browser needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Importing makes only objects that stay, so collecting meanwhile is time lost.
    if not options.data:
        gc.disable()
    from ..server import logs, used_components

    used_components.leave_out_unused()
    from ..server.http_server import Server
    from ..server.settings import Access, owner_secret

    home, uploads = home_folder(options.home), not options.no_uploads
    access = Access(
        options.host,
        options.token,
        options.public_url,
        uploads,
        options.allow_downloads,
        secret=owner_secret(home),
    )
    logs.start(everything=access.shared)
    registry = open_registry(home) if options.data else None
    if registry is not None:
        _open_files(registry, options, for_others=access.shared or not uploads)
    server = Server(options.port, access)
    if registry is None:
        # The browser loads the page while scikit-learn is imported.
        server.announce(not options.no_browser)
        numpy_tools.defer()
        server.open(open_registry(home))
    else:
        server.open(registry).announce(not options.no_browser)
    gc.freeze()
    # A full collection stops every visitor for a tenth of a second, and by default comes often.
    gc.set_threshold(*gc.get_threshold()[:2], 50)
    gc.enable()
    server.wait()


def _open_files(
    registry: "WorkspaceRegistry", options: argparse.Namespace, for_others: bool
) -> None:
    from ..workspaces.local_files import open_files, open_for_others
    from .model_options import board_files, problem_of

    if for_others:
        open_for_others(registry, board_files(options))
        return
    stored = open_files(registry, board_files(options), lambda text: print(text, file=sys.stderr))
    for status in (status for status in stored.load().models if status.problem):
        print(f"{problem_of(status)}\nThe page asks about it too.", file=sys.stderr)
