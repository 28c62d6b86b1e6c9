"""Start Whyboard: `whyboard` or `python app.py` for the examples, `serve` for your models."""

import argparse
import logging
import socket
import sys
import threading
import types
import webbrowser
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyboard.explain import Explainer

HOST = "127.0.0.1"
DEFAULT_PORT = 8050


def serve(
    explainers: "Sequence[Explainer] | Explainer | None" = None,
    *,
    observations: Mapping[str, Any] | None = None,
    port: int | None = None,
    open_browser: bool = True,
) -> None:
    """Serve the dashboard until interrupted, opening on these explainers or else on the examples.

    `observations` names observations to offer. Without a `port`, 8050 is used if it is free and
    otherwise any free one.
    """
    # Imported here so that `--help` answers at once.
    from waitress.server import create_server
    from whyboard.components import workspaces
    from whyboard.components.application import create_app
    from whyboard.explain import Explainer
    from whyboard.explain.examples import EXAMPLES

    spaces = [workspaces.from_example(key, load()) for key, load in EXAMPLES.items()]
    if explainers is not None:
        own = [explainers] if isinstance(explainers, Explainer) else list(explainers)
        spaces.insert(0, workspaces.from_explainers(own, observations))
    app = create_app({space.key: space for space in spaces})
    # A page's first load always queues a few requests, which is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with _listen(port) as listener:
        server = create_server(app.server, sockets=[listener], threads=8)
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        print(f"Whyboard is at {address} (Ctrl-C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()


def _listen(port: int | None) -> socket.socket:
    from whyboard.explain import InputError

    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, DEFAULT_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another port.") from error


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="whyboard", description="Show why a model made a prediction."
    )
    parser.add_argument("--port", type=int, help=f"default: {DEFAULT_PORT}, or else any free port")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    options = parser.parse_args(arguments)
    try:
        from whyboard.components import application  # noqa: F401
        from whyboard.explain import InputError
    except ModuleNotFoundError as error:
        sys.exit(f"Whyboard needs {error.name}. Run `make run`, or `pip install .` first.")
    try:
        serve(port=options.port, open_browser=not options.no_browser)
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    # This folder is the package `whyboard`, whatever its name and installed or not.
    sys.modules["whyboard"] = types.ModuleType("whyboard")
    sys.modules["whyboard"].__path__ = [str(Path(__file__).resolve().parent)]
    main()
