"""What the server offers besides Dash's own routes."""

import logging
import re
from importlib.resources import files
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import flask

from ..explain import InputError
from ..explain.loading.limits import require_size
from .catalog import METHODS
from .conversation import Conversation
from .downloads import csv_bytes
from .storage import archive
from .storage.manifest import Manifest
from .storage.shelf import Shelf

log = logging.getLogger(__name__)

PLOTLY = "plotly.min.js"
TABLES = "tables/"
UPLOADS = "uploads"


def add_routes(server: flask.Flask, prefix: str, conversation: Conversation) -> None:
    @server.get(prefix + PLOTLY)
    def plotly_script() -> flask.Response:
        return flask.send_file(str(files("plotly") / "package_data" / PLOTLY), max_age=365 * 86_400)

    @server.get(f"{prefix}{TABLES}<method>.csv")
    def table(method: str) -> flask.Response:
        if method not in METHODS:
            flask.abort(404)
        try:
            numbers = conversation.table(
                flask.request.query_string.decode(errors="replace"), method
            )
        except InputError as error:
            return flask.Response(str(error), 409, mimetype="text/plain")
        return flask.Response(csv_bytes(numbers), mimetype="text/csv")

    @server.post(prefix + UPLOADS)
    def upload() -> dict[str, str]:
        request = flask.request
        # No other site can make a browser send this header.
        if request.headers.get("X-Whyboard") != "upload":
            flask.abort(403)
        try:
            require_size(request.content_length or 0)
            name, into = request.args.get("name", ""), request.args.get("into", "")
            desk, message = conversation.home.receive(
                request.stream, name, request.content_length, into
            )
        except InputError as error:
            return {"error": str(error)}
        except Exception as error:
            log.exception("An upload failed")
            return {"error": f"Something went wrong ({type(error).__name__})."}
        models = desk.open().models
        page = "" if models and not any(model.problem for model in models) else "&page=data"
        return {"key": desk.key, "address": f"?example={desk.key}{page}", "message": message}

    def stored(key: str) -> tuple[Shelf, Manifest]:
        desk = conversation.home.desk(key)
        if desk is None or desk.manifest is None:
            flask.abort(404)
        return desk.shelf, desk.manifest

    @server.get(f"{prefix}workspaces/<key>/export")
    def export(key: str) -> flask.Response:
        shelf, manifest = stored(key)
        return _attachment(archive.export(shelf, manifest), manifest.title + archive.SUFFIX)

    @server.get(f"{prefix}workspaces/<key>/files/<file>")
    def stored_file(key: str, file: str) -> flask.Response:
        shelf, manifest = stored(key)
        if file not in manifest.files:
            flask.abort(404)
        return _attachment(shelf.path(manifest.files[file]), manifest.files[file].name)

    @server.before_request
    def refuse_other_sites() -> None:
        origin = flask.request.headers.get("Origin")
        if (
            flask.request.method != "GET"
            and origin
            and urlsplit(origin).netloc != flask.request.host
        ):
            flask.abort(403)

    @server.after_request
    def never_sniff(response: flask.Response) -> flask.Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response


def _attachment(source: Path | IO[bytes], name: str) -> flask.Response:
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name) or "file"
    return flask.send_file(source, "application/octet-stream", True, name)
