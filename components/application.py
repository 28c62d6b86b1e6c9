"""The Dash application."""

import logging
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dash
import flask
from dash import ALL, ClientsideFunction, Input, Output

from . import routes
from .conversation import Conversation
from .pages import shell
from .storage.home import Home

ASSETS = Path(__file__).parents[1] / "assets"

# The colour scheme is set before anything is painted, so that a dark page never flashes white.
_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
{%metas%}<title>{%title%}</title>
<link rel="icon" href="ICON" type="image/svg+xml">
<script>
{
  let scheme = "auto";
  try { scheme = localStorage.getItem("mantine-color-scheme-value") || scheme; } catch {}
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.mantineColorScheme = scheme === "auto" ? system : scheme;
}
</script>
{%css%}
</head>
<body>
{%app_entry%}
<input type="file" id="file" multiple hidden>
<section id="upload" aria-label="Uploads" hidden>
<div id="upload-lines" aria-live="polite"></div>
<progress id="upload-progress" aria-label="Upload"></progress>
<button id="upload-close" class="link" type="button">Close</button>
</section>
{%config%}{%scripts%}{%renderer%}
</body>
</html>"""

log = logging.getLogger(__name__)


def create_app(home: Home, prefix: str = "/") -> dash.Dash:
    """An application for these workspaces, opening on the first. Its `server` is WSGI."""
    dash._dash_renderer._set_react_version("19.2.4")
    server = flask.Flask(__name__, static_folder=None)
    # A web page that points its own name at 127.0.0.1 must not be able to read the data.
    server.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    plotly = {
        "src": f"{prefix}{routes.PLOTLY}?{version('plotly')}",
        "async": "async",
        "id": "plotly",
    }
    app = dash.Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="Whyboard",
        update_title=None,
        url_base_pathname=prefix,
        assets_folder=str(ASSETS),
        index_string=_INDEX.replace("ICON", f"{prefix}assets/logo.svg"),
        external_scripts=[plotly],
        suppress_callback_exceptions=True,
        add_log_handler=False,
        enable_mcp=False,
    )
    app.layout = shell.layout(
        {"tables": prefix + routes.TABLES, "uploads": prefix + routes.UPLOADS}
    )
    conversation = Conversation(home)
    routes.add_routes(server, prefix, conversation)

    @app.callback(Output("answer", "data"), Input("question", "data"), prevent_initial_call=True)
    def answer(question: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"serial": question["serial"], **conversation.answer(question)}
        except Exception as error:
            log.exception("A question could not be answered")
            failure = f"That did not work ({type(error).__name__}). The board is as it was before."
            return {"serial": question["serial"], "failure": failure}

    for function, source in {
        "start": Input("settings", "data"),
        "answered": Input("answer", "data"),
        "changed": Input({"control": ALL}, "value"),
        "dialog": Input("dialog", "opened"),
    }.items():
        app.clientside_callback(
            ClientsideFunction("whyboard", function),
            source,
            prevent_initial_call=function != "start",
        )
    return app
