"""`whyboard visitors`: see and clear what visitors have stored, also while the server runs."""

import argparse
import shutil
from datetime import datetime
from pathlib import Path

from ...explain import InputError
from ..formatting.phrases import counted
from ..server.visitors import VISITORS_FOLDER
from ..workspaces.folder import MANIFEST
from ..workspaces.quota import usage
from ..workspaces.registry import WorkspaceRegistry
from .board import home_folder

_ROW = "{:<9}{:<9}{:>10}{:>10}  {}"


def run(options: argparse.Namespace) -> None:
    folders = (home_folder(options.home) / VISITORS_FOLDER).glob("*")
    used = {folder: use for folder in folders if (use := usage(folder)).bytes}
    for wanted in options.clear:
        chosen = [f for f, use in used.items() if wanted in ("all", f.name[:6], use.address)]
        if not chosen and wanted != "all":
            raise InputError(
                f"No visitor or address is called “{wanted}”. See `whyboard visitors`."
            )
        for folder in chosen:
            _clear(folder)
        freed = sum(used.pop(folder).bytes for folder in chosen)
        print(f"Cleared {counted(len(chosen), 'visitor')}, with {_megabytes(freed)}.")
    if used:
        print(_ROW.format("visitor", "address", "workspaces", "stored", "last change"))
    for folder, use in sorted(used.items(), key=lambda pair: -pair[1].bytes):
        count = len(list(folder.glob(f"workspaces/*/{MANIFEST}")))
        when = f"{datetime.fromtimestamp(use.last_change):%Y-%m-%d %H:%M}"
        print(_ROW.format(folder.name[:6], use.address, count, _megabytes(use.bytes), when))
    total = sum(use.bytes for use in used.values())
    print(f"In all: {counted(len(used), 'visitor')}, with {_megabytes(total)}.")


def _clear(folder: Path) -> None:
    """Deleting takes each workspace's lock, so a change that is under way cannot bring it back."""
    for stored in WorkspaceRegistry([], folder).all_stored:
        stored.delete()
    shutil.rmtree(folder, ignore_errors=True)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
