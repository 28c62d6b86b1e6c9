"""Start Whyboard: `whyboard` or `python app.py` from a terminal, `serve` from Python.

The product's own modules are imported inside the functions, so that `--help` answers at once and
`python app.py` can first make this folder the package.
"""

import argparse
import gc
import os
import signal
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyboard.components.serving import Server
    from whyboard.components.storage.home import Home
    from whyboard.components.workspaces import Workspace
    from whyboard.explain import Explainer


def serve(
    explainers: "Sequence[Explainer] | Explainer | None" = None,
    *,
    observations: Mapping[str, Any] | None = None,
    port: int | None = None,
    open_browser: bool = True,
    home: str | os.PathLike[str] | None = None,
    host: str = "127.0.0.1",
    token: str | None = None,
    public_url: str | None = None,
    uploads: bool = True,
    allow_downloads: bool = False,
) -> "Server":
    """Serve the dashboard, opening on these explainers or else on the examples.

    In a script this returns when interrupted. In a notebook it shows the board inline and returns
    at once; `stop()` on the result ends it. `observations` names observations to offer. Without a
    `port`, 8050 is used if it is free and otherwise any free one. Uploads are kept in `home`. The
    other arguments are the command's flags for serving other people.
    """
    from whyboard.components import logs
    from whyboard.components.access import Access, SettingError
    from whyboard.components.serving import Server, in_notebook
    from whyboard.components.workspaces import from_explainers
    from whyboard.explain import Explainer, InputError

    own = [explainers] if isinstance(explainers, Explainer) else explainers
    spaces = _home(home, [] if own is None else [from_explainers(own, observations)])
    try:
        access = Access(host, token, public_url, uploads, allow_downloads, framed=in_notebook())
        server = Server(port, access).open(spaces)
    except SettingError as error:
        raise InputError(str(error)) from error
    if access.shared:
        logs.start(everything=True)
    if in_notebook():
        server.show_inline()
    else:
        server.announce(open_browser)
        server.wait()
    return server


def _home(folder: str | os.PathLike[str] | None, own: "Sequence[Workspace]" = ()) -> "Home":
    from platformdirs import user_data_path
    from whyboard.components.storage.home import Home
    from whyboard.components.workspaces import from_example
    from whyboard.explain.examples import EXAMPLES

    examples = [from_example(key, load()) for key, load in EXAMPLES.items()]
    return Home([*own, *examples], Path(folder or user_data_path("whyboard")).expanduser())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="whyboard",
        description="Show why a model made a prediction.",
        epilog="`whyboard report --help` and `whyboard shap --help` describe the other commands.",
    )
    add = parser.add_argument
    add("--data", type=Path, metavar="FILE", help="a table, or an exported workspace")
    add("--model", type=Path, metavar="FILE", action="append", default=[], help="may be repeated")
    _add_model_options(add)
    add("--home", metavar="FOLDER", help="where workspaces are kept; default: your data folder")
    add("--port", type=int, help="default: 8050, or else any free port")
    add("--no-browser", action="store_true", help="only print the address")
    add = parser.add_argument_group("serving other people").add_argument
    add("--host", default="127.0.0.1", help="the address to listen on; any other needs a token")
    add("--token", metavar="VALUE", help="the secret in the link; default: a random one if needed")
    add("--public-url", metavar="URL", help="where a reverse proxy offers this server")
    add("--no-uploads", action="store_true", help="a view-only demo")
    add("--allow-downloads", action="store_true", help="let visitors fetch other scikit-learns")
    return parser


def _shap_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="whyboard shap", description="Write the SHAP values of every row."
    )
    add = parser.add_argument
    add("--data", type=Path, metavar="FILE", required=True, help="the table")
    add("--model", type=Path, metavar="FILE", required=True, help="the model")
    add("--out", type=Path, metavar="FILE", required=True, help="the Parquet file to write")
    add("--class", dest="target_class", metavar="CLASS", help="default: the model's last")
    add("--log-odds", action="store_true", help="explain log-odds rather than probabilities")
    add("--scheduler", metavar="ADDRESS", help="run the chunks on this Dask cluster")
    _add_model_options(add)
    return parser


def _report_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="whyboard report", description="Write the report on one row, without a browser."
    )
    add = parser.add_argument
    add("--data", type=Path, metavar="FILE", required=True, help="the table")
    add(
        "--model", type=Path, metavar="FILE", action="append", required=True, help="may be repeated"
    )
    add("--row", type=int, metavar="N", required=True, help="the row to explain, counting from 1")
    add("--out", type=Path, metavar="FILE", required=True, help="the .html or .json file to write")
    add("--class", dest="target_class", metavar="CLASS", help="default: the model's last")
    add("--fixed", metavar="COLUMN", action="append", default=[], help="never suggest changing it")
    add(
        "--reach", type=float, metavar="N", help="the prediction to aim at; in percent for a chance"
    )
    add("--variable", metavar="COLUMN", help="the variable of the profiles")
    add("--methods", metavar="A,B", help="the charts; default: the board's first six")
    _add_model_options(add)
    return parser


def _add_model_options(add: Callable[..., object]) -> None:
    add("--target", metavar="COLUMN", help="the column with the true outcomes")
    add("--trust", action="store_true", help="let the --model files run any code, unconfined")
    add("--fetch-libraries", action="store_true", help="download the scikit-learn that saved them")


def _board(options: argparse.Namespace) -> None:
    # Importing makes only objects that stay, so collecting meanwhile is time lost.
    if not options.data:
        gc.disable()
    from whyboard.components import logs
    from whyboard.components.access import Access
    from whyboard.components.serving import Server

    access = Access(
        options.host,
        options.token,
        options.public_url,
        not options.no_uploads,
        options.allow_downloads,
    )
    logs.start(everything=access.shared)
    home = _home(options.home) if options.data else None
    if home is not None:
        home.open_files(
            options.data,
            options.model,
            options.target,
            trust=options.trust,
            fetch=options.fetch_libraries,
            report=lambda text: print(text, file=sys.stderr),
        )
    server = Server(options.port, access)
    if home is None:
        # The browser loads the page while scikit-learn is imported.
        server.announce(not options.no_browser)
        server.open(_home(options.home))
    else:
        server.open(home).announce(not options.no_browser)
    gc.freeze()
    gc.enable()
    server.wait()


def _shap(options: argparse.Namespace) -> None:
    from whyboard.components import shap_command

    shap_command.run(options)


def _report(options: argparse.Namespace) -> None:
    from whyboard.components.report import command

    command.run(options)


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    commands = {"shap": (_shap_parser, _shap), "report": (_report_parser, _report)}
    make, run = commands[words.pop(0)] if words and words[0] in commands else (_parser, _board)
    parser = make()
    options = parser.parse_args(words)
    if not options.data and (options.model or options.target or options.trust):
        parser.error("--model, --target and --trust need --data")
    # Being told to end is Ctrl-C by other means: workers and temporary files go too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(options)
    except ModuleNotFoundError as error:
        sys.exit(f"Whyboard needs {error.name}. Run `make run`, or `pip install .` first.")
    except ValueError as error:
        from whyboard.components.access import SettingError
        from whyboard.explain import InputError

        gc.enable()
        if not isinstance(error, InputError | SettingError):
            raise
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    # This folder is the package `whyboard`, whatever its name and installed or not.
    sys.modules["whyboard"] = types.ModuleType("whyboard")
    sys.modules["whyboard"].__path__ = [str(Path(__file__).resolve().parent)]
    main()
