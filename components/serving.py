"""Running the application under waitress, on this machine only."""

import logging
import socket
import sys
import threading
import time
import webbrowser
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING

from waitress import wasyncore
from waitress.server import create_server

from .application import create_app

if TYPE_CHECKING:
    from .routes import Routes
    from .storage.home import Home

HOST = "127.0.0.1"
DEFAULT_PORT = 8050


class Server:
    """Serves the page at `address` in the background. Its questions wait until `open` is called."""

    def __init__(self, port: int | None) -> None:
        # A page's first load always queues a few requests, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._routes: Future[Routes] = Future()
        application, listener = create_app(self._routes.result).server, _listen(port)
        self.address = f"http://{HOST}:{listener.getsockname()[1]}/"
        self._sockets: dict[int, socket.socket] = {}
        self._server = create_server(application, self._sockets, sockets=[listener], threads=12)
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def open(self, home: "Home") -> "Server":
        from .routes import Routes

        self._routes.set_result(Routes(home))
        return self

    def announce(self, open_browser: bool) -> None:
        print(f"Whyboard is at {self.address} (Ctrl-C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()

    def wait(self) -> None:
        """Serve until interrupted."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                time.sleep(0.5)
        self.stop()

    def stop(self) -> None:
        if self._thread.is_alive():
            self._server.task_dispatcher.shutdown(timeout=1)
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
        from ..explain import InputError

        raise InputError(f"Cannot listen on port {port}: {error}. Choose another port.") from error
