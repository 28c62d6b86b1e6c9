"""What is on every page: the navigation and notices."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import html

from ..state.view import PAGES
from .controls import Control, Controls, aria, button, select
from .regions import Region


def navigation(key: str, page: str, titles: Mapping[str, str], controls: Controls) -> Region:
    chosen = controls.set("example", key)
    return Region("navigation", _navigation, chosen, titles, parts=[Region("pages", _pages, page)])


def _navigation(chosen: Control, titles: Mapping[str, str], pages: Any) -> Any:
    picker = select(chosen, titles, className="example", **aria(label="Data set"))
    return [picker, html.Nav(pages, **aria(label="Pages"))]


def _pages(current: str) -> Any:
    return [
        button(title, "page", name, "page", aria_current="page" if name == current else "false")
        for name, title in PAGES.items()
    ]


def tools(page: str, uploads: bool) -> Region:
    return Region("tools", _tools, page == "board", uploads)


def _tools(on_board: bool, uploads: bool) -> Any:
    board = [button("Present", "present", True), button("Report", "report")]
    return [*[button("Upload…", "choose")] * uploads, *(board if on_board else [])]


def notices(messages: Sequence[str]) -> Any:
    if not messages:
        return None
    return html.Div(
        [html.Span(" ".join(messages)), button("Dismiss", "dismiss", kind="link")],
        className="notice",
    )
