"""What is on every page: the header, the dialog and the stores for questions and answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from ..figures.style import FONT, THEMES
from ..view import PAGES
from .controls import Controls, aria, button, icon, select
from .regions import Region


def layout(addresses: Mapping[str, str]) -> dmc.MantineProvider:
    toggle = dmc.ColorSchemeToggle(
        lightIcon=icon("moon"), darkIcon=icon("sun"), color="gray", **aria(label="Light or dark")
    )
    brand = html.Span([html.Span(className="logo"), "Whyboard"], className="brand")
    return dmc.MantineProvider(
        [
            html.Header([brand, html.Div(id="navigation"), button("Upload…", "choose"), toggle]),
            html.Div(id="trouble", role="alert"),
            html.Div(id="notices", role="alert"),
            html.Div(id="page"),
            dmc.Modal(
                html.Div(id="dialog-body"),
                id="dialog",
                opened=False,
                yOffset="8vh",
                lockScroll=False,
                closeButtonProps={"aria-label": "Close"},
            ),
            dcc.Store(id="settings", data={"themes": THEMES, **addresses}),
            dcc.Store(id="question"),
            dcc.Store(id="answer"),
        ],
        defaultColorScheme="auto",
        theme={
            "fontFamily": FONT,
            "primaryColor": "indigo",
            "primaryShade": 7,
            "defaultRadius": "md",
        },
    )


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


def notices(messages: Sequence[str]) -> Any:
    if not messages:
        return None
    return html.Div(
        [html.Span(" ".join(messages)), button("Dismiss", "dismiss", kind="link")],
        className="notice",
    )
