"""The Dash application.

It imports nothing that computes, so that a browser can load the page while the rest starts.
"""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import dash
import flask
from dash import ALL, ClientsideFunction, Input, Output

from .pages import frame

if TYPE_CHECKING:
    from .routes import Routes

_PLOTLY = "plotly.min.js"
#: By the method of `Routes` that answers it: an address, and how it is asked.
_ADDRESSES = {
    "table": ("tables/<method>.csv", "GET"),
    "report": ("report.<any(html, json):kind>", "GET"),
    "upload": ("uploads", "POST"),
    "export": ("workspaces/<key>/export", "GET"),
    "stored_file": ("workspaces/<key>/files/<file>", "GET"),
}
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


def create_app(routes: Callable[[], "Routes"], prefix: str = "/") -> dash.Dash:
    """An application whose `server` is WSGI. `routes` may block until they are ready."""
    dash._dash_renderer._set_react_version("19.2.4")
    server = flask.Flask(__name__, static_folder=None)
    # A web page that points its own name at 127.0.0.1 must not be able to read the data.
    server.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    plotly = {
        "src": f"{prefix}{_PLOTLY}?{version('plotly')}",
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
    app.layout = frame.layout(
        {
            "tables": f"{prefix}tables/",
            "uploads": f"{prefix}uploads",
            "report": f"{prefix}report.html",
        }
    )

    def answer(name: str, /, **parts: str) -> Any:
        return getattr(routes(), name)(**parts)

    for name, (address, method) in _ADDRESSES.items():
        server.add_url_rule(prefix + address, name, partial(answer, name), methods=[method])
    server.add_url_rule(prefix + _PLOTLY, view_func=_plotly_script)
    server.before_request(_refuse_other_sites)
    server.after_request(_never_sniff)

    @app.callback(Output("answer", "data"), Input("question", "data"), prevent_initial_call=True)
    def converse(question: dict[str, Any]) -> dict[str, Any]:
        return routes().answer(question)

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


def _plotly_script() -> flask.Response:
    return flask.send_file(str(files("plotly") / "package_data" / _PLOTLY), max_age=365 * 86_400)


def _refuse_other_sites() -> None:
    request = flask.request
    origin = request.headers.get("Origin")
    if request.method != "GET" and origin and urlsplit(origin).netloc != request.host:
        flask.abort(403)


def _never_sniff(response: flask.Response) -> flask.Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
