"""What the server offers besides Dash's own routes."""

from importlib.resources import files

import flask

from ..explain import InputError
from .catalog import METHODS
from .conversation import Conversation
from .downloads import csv_bytes

PLOTLY = "plotly.min.js"
TABLES = "tables/"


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

    @server.after_request
    def never_sniff(response: flask.Response) -> flask.Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response
