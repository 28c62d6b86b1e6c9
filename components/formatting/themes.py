"""The type, and the colours of charts that depend on light or dark."""

from typing import Any

#: A grey that reads on light and dark.
GREY = "#858fa0"
FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Inter, Roboto, Arial, sans-serif'


def _theme(ink: str, paper: str, grid: str) -> dict[str, Any]:
    axis = {"gridcolor": grid, "linecolor": grid, "zerolinecolor": GREY}
    return {
        "layout": {
            "font": {"family": FONT, "color": ink},
            "paper_bgcolor": paper,
            "plot_bgcolor": paper,
            "xaxis": axis,
            "yaxis": axis,
            "hoverlabel": {"bgcolor": paper, "bordercolor": GREY, "font": {"color": ink}},
        }
    }


#: Plotly templates. Figures leave these colours unset, so one figure serves both.
THEMES = {
    "light": _theme("#2b3340", "#ffffff", "#e9ecf1"),
    "dark": _theme("#d5dae3", "#1d222b", "#2d3440"),
}
