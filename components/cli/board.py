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

if TYPE_CHECKING:
    from ..workspaces.registry import WorkspaceRegistry
    from ..workspaces.workspace import Workspace


def open_registry(
    home: str | os.PathLike[str] | None, first: "Sequence[Workspace]" = ()
) -> "WorkspaceRegistry":
    """These workspaces, the examples, and those that are stored in a home folder."""
    from ...explain.examples import EXAMPLES
    from ..workspaces.registry import WorkspaceRegistry
    from ..workspaces.workspace import from_example

    examples = [from_example(key, load()) for key, load in EXAMPLES.items()]
    return WorkspaceRegistry(
        [*first, *examples], Path(home or user_data_path("whyboard")).expanduser()
    )


def run(options: argparse.Namespace) -> None:
    # Importing makes only objects that stay, so collecting meanwhile is time lost.
    if not options.data:
        gc.disable()
    from ..server import logs
    from ..server.access import Access
    from ..server.http_server import Server

    access = Access(
        options.host,
        options.token,
        options.public_url,
        not options.no_uploads,
        options.allow_downloads,
    )
    logs.start(everything=access.shared)
    registry = open_registry(options.home) if options.data else None
    if registry is not None:
        from . import model_options

        stored = registry.open_files(
            options.data,
            options.model,
            options.target,
            trust=options.trust,
            fetch=options.fetch_libraries,
            report=lambda text: print(text, file=sys.stderr),
            answers=model_options.answers(options),
        )
        for status in (status for status in stored.load().models if status.problem):
            print(
                f"{model_options.problem_of(status)}\nThe page asks about it too.", file=sys.stderr
            )
    server = Server(options.port, access)
    if registry is None:
        # The browser loads the page while scikit-learn is imported.
        server.announce(not options.no_browser)
        server.open(open_registry(options.home))
    else:
        server.open(registry).announce(not options.no_browser)
    gc.freeze()
    gc.enable()
    server.wait()
