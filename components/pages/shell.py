"""What is on every page: the navigation and notices."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import html

from ..state.view import PAGES
from .controls import Controls, aria, button, select
from .regions import Region


def navigation(key: str, page: str, titles: Mapping[str, str], controls: Controls) -> Region:
    chosen = controls.set("example", key)

    def pages() -> Any:
        return [
            button(title, "page", name, "page", aria_current="page" if name == page else "false")
            for name, title in PAGES.items()
        ]

    def build(links: Any) -> Any:
        picker = select(chosen, titles, className="example", **aria(label="Data set"))
        return [picker, html.Nav(links, **aria(label="Pages"))]

    return Region("navigation", titles, build, [Region("pages", page, pages)])


def tools(page: str, uploads: bool) -> Region:
    def build() -> Any:
        board = [button("Present", "present", True), button("Report", "report")]
        return [*[button("Upload…", "choose")] * uploads, *(board if page == "board" else [])]

    return Region("tools", (page == "board", uploads), build)


def notices(messages: Sequence[str]) -> Any:
    if not messages:
        return None
    return html.Div(
        [html.Span(" ".join(messages)), button("Dismiss", "dismiss", kind="link")],
        className="notice",
    )
