"""Running the application under waitress, on this machine only."""

import logging
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

from waitress import wasyncore
from waitress.server import create_server

from ..explain import InputError
from ..explain.engine.fast import compiler
from .application import create_app
from .storage.home import Home

HOST = "127.0.0.1"
DEFAULT_PORT = 8050


class Server:
    """A board at `address`."""

    def __init__(self, home: Home, port: int | None) -> None:
        # A page's first load always queues a few requests, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        compiler.prefer_not_to_wait()
        application, listener = create_app(home).server, _listen(port)
        self.address = f"http://{HOST}:{listener.getsockname()[1]}/"
        self._sockets: dict[int, socket.socket] = {}
        self._server = create_server(application, self._sockets, sockets=[listener], threads=12)
        self._thread = threading.Thread(target=self._server.run, daemon=True)

    def run(self, open_browser: bool) -> None:
        """Serve until interrupted."""
        print(f"Whyboard is at {self.address} (Ctrl-C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()
        self._server.run()

    def start(self) -> "Server":
        """Serve in the background."""
        self._thread.start()
        return self

    def stop(self) -> None:
        """Stop a server that was started in the background."""
        if self._thread.is_alive():
            self._server.task_dispatcher.shutdown()
            # The sockets belong to the server's thread, so it is the one to close them.
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))  # type: ignore[union-attr]
            self._thread.join()

    def __repr__(self) -> str:
        return f"<Whyboard at {self.address}>"

    def show_inline(self) -> None:
        from IPython.display import HTML, display

        link = f'<a href="{self.address}" target="_blank">Open in a tab</a>'
        frame = f'src="{self.address}" title="Whyboard" width="100%" height="860" style="border: 0"'
        display(HTML(f"{link}<iframe {frame}></iframe>"))


def in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, DEFAULT_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another port.") from error
