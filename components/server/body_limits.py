"""How much of a request is taken in. Waitress stores a whole body before the application runs."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

#: Anything but an upload.
REQUEST_BYTES = 4 * 2**20


class _DiskFull(Error):
    code, reason = 507, "Insufficient Storage"


class _Spool(OverflowableBuffer):
    """Once the disk is full it drops the rest, since a browser hears no answer before the end."""

    failed = False

    def append(self, s: Any) -> None:
        try:
            if not self.failed:
                super().append(s)
        except OSError:
            self.failed = True

    def close(self) -> None:
        with suppress(OSError):
            super().close()


def channel(upload_bytes: Callable[[str, Mapping[str, str]], int]) -> type[HTTPChannel]:
    """Connections on which a body may hold `upload_bytes(path, headers)`, or a request's worth."""

    class Parser(HTTPRequestParser):
        body_rcv: Any
        path: str

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None:
                self.adj = copy.copy(self.adj)
                limit = max(upload_bytes(self.path, self.headers), REQUEST_BYTES)
                self.adj.max_request_body_size = limit + 1
                self.body_rcv.buf = _Spool(self.adj.inbuf_overflow)

        def received(self, data: bytes) -> int:
            consumed = super().received(data)
            if self.completed and self.body_rcv is not None and self.body_rcv.buf.failed:
                self.error = _DiskFull("The server's disk is full.")
            return consumed

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel
