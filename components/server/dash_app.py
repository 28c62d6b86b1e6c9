"""The Dash application.

It imports nothing that computes, so that a browser can load the page while the rest starts.
"""

import io
import re
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import dash
import flask
from dash import ALL, ClientsideFunction, Input

from ..assets import ASSETS
from ..pages import frame
from .access import AccessGuard

if TYPE_CHECKING:
    from .routes import Routes

_PLOTLY = "plotly.min.js"
#: The function that holds all of plotly.js, and what comes before it.
_PLOTLY_FACTORY = re.compile(
    rb"(?s)\A(.{0,999}? this, )(\(\) => \{.*\nreturn Plotly;\n\})(?=\)\);\s*\Z)"
)
#: By the method of `Routes` that answers it: an address, and how it is asked.
_ADDRESSES = {
    "health": ("health", "GET"),
    # No Dash callback, whose bookkeeping would cost the browser some 50 ms for each request.
    "reply": ("reply", "POST"),
    "table": ("tables/<method>.csv", "GET"),
    "report": ("report.<any(html, json):kind>", "GET"),
    "upload": ("uploads", "POST"),
    "export": ("workspaces/<key>/export", "GET"),
    "stored_file": ("workspaces/<key>/files/<file>", "GET"),
}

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

#: Polyfills for browsers that cannot run Mantine anyway, and a table that no page has. The first
#: replace built-in functions with slower ones. `assets/generators.js` has what Dash needs of them.
_UNUSED_SCRIPTS = re.compile(r'<script src="[^"]*/dash/(deps/polyfill|dash_table/)[^"]*"></script>')


class _Dash(dash.Dash):
    def interpolate_index(self, *, scripts: str, **parts: str) -> str:  # type: ignore[override]
        return str(super().interpolate_index(scripts=_UNUSED_SCRIPTS.sub("", scripts), **parts))


def create_app(routes: Callable[[], "Routes"], guard: AccessGuard) -> dash.Dash:
    """An application whose `server` is WSGI. `routes` may block until they are ready."""
    dash._dash_renderer._set_react_version("19.2.4")
    server = flask.Flask(__name__, static_folder=None)
    prefix = guard.prefix
    # Before Dash adds its own hooks, so that nothing runs for a request that is refused.
    server.before_request(guard.before)
    server.after_request(guard.after)
    server.wsgi_app = partial(_under, prefix, server.wsgi_app)  # type: ignore[method-assign]
    plotly = {
        "src": f"{prefix}{_PLOTLY}?{version('plotly')}",
        "async": "async",
        "id": "plotly",
    }
    # Inline, or the browser fetches it again whenever the address changes, which is at every edit.
    icon = "data:image/svg+xml," + quote((ASSETS / "logo.svg").read_bytes())
    app = _Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="Whyboard",
        update_title=None,
        url_base_pathname=prefix,
        assets_folder=str(ASSETS),
        index_string=_INDEX.replace("ICON", icon),
        external_scripts=[plotly],
        suppress_callback_exceptions=True,
        add_log_handler=False,
        enable_mcp=False,
    )
    app.layout = frame.layout()

    def answer(name: str, /, **parts: str) -> Any:
        return getattr(routes(), name)(**parts)

    for name, (address, method) in _ADDRESSES.items():
        server.add_url_rule(prefix + address, name, partial(answer, name), methods=[method])
    server.add_url_rule(prefix + _PLOTLY, view_func=_plotly_script)

    for function, source in {
        "start": Input("themes", "data"),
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
    """A browser compiles a function in brackets as it arrives, and any other a second time."""
    script = (files("plotly") / "package_data" / _PLOTLY).read_bytes()
    bracketed = _PLOTLY_FACTORY.sub(rb"\1(\2)", script)
    return flask.send_file(io.BytesIO(bracketed), "text/javascript", max_age=365 * 86_400)


def _under(prefix: str, application: Any, environ: dict[str, Any], start: Any) -> Any:
    """A proxy may pass a path on whole, or without the prefix."""
    path = environ.get("PATH_INFO", "")
    if not f"{path}/".startswith(prefix):
        path = prefix + path.lstrip("/")
    return application(environ | {"PATH_INFO": max(path, prefix, key=len)}, start)
