"""Running the application under waitress."""

import errno
import logging
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import psutil
from waitress import wasyncore
from waitress.server import create_server

from . import body_limits
from .access import AccessGuard
from .dash_app import create_app
from .settings import LOOPBACK, Access, SettingError

if TYPE_CHECKING:
    from ..workspaces.registry import WorkspaceRegistry
    from .routes import Routes

DEFAULT_PORT = 8050
#: A browser keeps up to six connections open, and a request holds a thread while it waits.
CONNECTIONS, THREADS = 900, 64
#: The most that is taken in before the rules are known. They judge it afterwards.
_EARLY_UPLOAD = 10**9
_OF_PORTS = (errno.EADDRINUSE, errno.EACCES)


class Server:
    """Serves the page at `address` in the background. Its requests wait until `open` is called."""

    def __init__(self, port: int | None, access: Access) -> None:
        # A page's first load always queues a few requests, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._routes: Future[Routes] = Future()
        self._access, listener = access, _listen(access.host, port)
        self.port: int = listener.getsockname()[1]
        self._guard = AccessGuard(access, self.port)
        #: The link to open, with the token or the secret.
        self.address = link(access, self.port, self._guard.token)
        self._sockets: dict[int, socket.socket] = {}
        self._server = create_server(
            create_app(self._routes.result, self._guard).server,
            self._sockets,
            sockets=[listener],
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            # A larger answer goes through a temporary file, and so fails when the disk is full.
            outbuf_overflow=2**26,
            # The guard must see forwarding headers in order to refuse them.
            clear_untrusted_proxy_headers=False,
        )
        self._server.channel_class = body_limits.channel(self._upload_bytes)  # type: ignore[union-attr]
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def _upload_bytes(self, path: str, headers: Mapping[str, str]) -> int:
        """Runs in the thread that reads all requests, so it must not wait."""
        admitted = self._guard.admits(headers.get("COOKIE", ""), headers.get("AUTHORIZATION", ""))
        if not admitted or not path.endswith("/uploads"):
            return 0
        return self._routes.result().upload_bytes if self._routes.done() else _EARLY_UPLOAD

    def open(self, registry: "WorkspaceRegistry") -> "Server":
        from .routes import Routes

        try:
            routes = Routes(registry, self._access)
            self._guard.has_stored = routes.visitors.has_stored
            self._routes.set_result(routes)
        except BaseException as error:
            self._routes.set_exception(error)
            self.stop()
            raise
        return self

    def announce(self, open_browser: bool) -> None:
        print(f"Whyboard is at {self.address} (Ctrl-C stops it)", flush=True)
        if self._access.public_url:
            print(f"The proxy reaches it at {self._access.host}, port {self.port}", flush=True)
        if open_browser:
            address = link(self._access, self.port, self._guard.single_use_token())
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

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

        anchor = f'<a href="{self.address}" target="_blank">Open in a tab</a>'
        frame = f'src="{self.address}" title="Whyboard" width="100%" height="860" style="border: 0"'
        display(HTML(f"{anchor}<iframe {frame}></iframe>"))


def in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def link(access: Access, port: int, token: str) -> str:
    host = _own_address() if access.host in ("", "0.0.0.0", "::") else access.host
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    return f"{(access.public_url or address).rstrip('/')}/?{urlencode({'token': token})}"


def _own_address() -> str:
    """The address at which others on the network are most likely to find this machine."""
    states = psutil.net_if_stats()
    addresses = [
        entry.address
        for name, addresses in psutil.net_if_addrs().items()
        for entry in addresses
        if entry.family == socket.AF_INET and name in states and states[name].isup
    ]
    return next((a for a in addresses if not a.startswith(("127.", "169.254."))), LOOPBACK)


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listen = partial(socket.create_server, family=family, dualstack_ipv6=host == "::")
    if port is None:
        with suppress(OSError):
            return listen((host, DEFAULT_PORT))
    try:
        return listen((host, port or 0))
    except (OSError, OverflowError, TypeError) as error:
        ours = isinstance(error, OverflowError) or getattr(error, "errno", 0) in _OF_PORTS
        where = f"port {port}" if ours else f"“{host}”"
        remedy = "Choose another port." if ours else "Name one of this machine's addresses."
        raise SettingError(f"Cannot listen on {where}: {error}. {remedy}") from error
