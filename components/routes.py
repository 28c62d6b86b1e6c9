"""What the server does besides serving the page. `application.py` maps addresses to these."""

import io
import logging
import re
from pathlib import Path
from typing import IO, Any

import flask

from ..explain import InputError
from ..explain.engine.fast import compiler
from ..explain.loading.limits import require_size
from .catalog import METHODS
from .conversation import Conversation
from .downloads import csv_bytes
from .report.files import written
from .storage import archive
from .storage.home import Home
from .storage.manifest import Manifest
from .storage.shelf import Shelf

log = logging.getLogger(__name__)


class Routes:
    def __init__(self, home: Home) -> None:
        compiler.prefer_not_to_wait()
        self._home, self._conversation = home, Conversation(home)

    def answer(self, question: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"serial": question["serial"], **self._conversation.answer(question)}
        except Exception as error:
            log.exception("A question could not be answered")
            failure = f"That did not work ({type(error).__name__}). The board is as it was before."
            return {"serial": question["serial"], "failure": failure}

    def table(self, method: str) -> flask.Response:
        if method not in METHODS:
            flask.abort(404)
        try:
            address = flask.request.query_string.decode(errors="replace")
            numbers = self._conversation.table(address, method)
        except InputError as error:
            return flask.Response(str(error), 409, mimetype="text/plain")
        return flask.Response(csv_bytes(numbers), mimetype="text/csv")

    def report(self, kind: str) -> flask.Response:
        try:
            report = self._conversation.report(flask.request.query_string.decode(errors="replace"))
        except InputError as error:
            return flask.Response(str(error), 409, mimetype="text/plain")
        if report is None:
            return flask.Response("It is being written.", 202, {"Refresh": "1"}, "text/plain")
        return _attachment(io.BytesIO(written(report, kind)), f"report.{kind}")

    def upload(self) -> dict[str, str]:
        request = flask.request
        # No other site can make a browser send this header.
        if request.headers.get("X-Whyboard") != "upload":
            flask.abort(403)
        try:
            require_size(request.content_length or 0)
            name, into = request.args.get("name", ""), request.args.get("into", "")
            desk, message = self._home.receive(request.stream, name, request.content_length, into)
        except InputError as error:
            return {"error": str(error)}
        except Exception as error:
            log.exception("An upload failed")
            return {"error": f"Something went wrong ({type(error).__name__})."}
        models = desk.open().models
        page = "" if models and not any(model.problem for model in models) else "&page=data"
        return {"key": desk.key, "address": f"?example={desk.key}{page}", "message": message}

    def export(self, key: str) -> flask.Response:
        shelf, manifest = self._stored(key)
        return _attachment(archive.export(shelf, manifest), manifest.title + archive.SUFFIX)

    def stored_file(self, key: str, file: str) -> flask.Response:
        shelf, manifest = self._stored(key)
        if file not in manifest.files:
            flask.abort(404)
        return _attachment(shelf.path(manifest.files[file]), manifest.files[file].name)

    def _stored(self, key: str) -> tuple[Shelf, Manifest]:
        desk = self._home.desk(key)
        if desk is None or desk.manifest is None:
            flask.abort(404)
        return desk.shelf, desk.manifest


def _attachment(source: Path | IO[bytes], name: str) -> flask.Response:
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name) or "file"
    return flask.send_file(source, "application/octet-stream", True, name)
