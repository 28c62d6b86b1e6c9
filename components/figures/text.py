"""Text on charts: kept as text, and made to fit."""

import html
import unicodedata
from functools import lru_cache

_EMS = {
    **dict.fromkeys("iljI.,:;'’|!· ", 0.29),
    **dict.fromkeys("ftr()[]/-", 0.39),
    **dict.fromkeys("0123456789+−=<>≤≥±", 0.63),
    **dict.fromkeys("mwMW%@…—→▬●◆■▲▼", 0.95),
}


def escape(text: str) -> str:
    """Plotly reads tags and entities in labels, and TeX between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def lines(*texts: str) -> str:
    return "<br>".join(escape(text) for text in texts if text)


def swatch(colour: str, glyph: str = "●") -> str:
    return f'<span style="color:{colour}">{glyph}</span>'


@lru_cache(4096)
def measure(text: str, font: float) -> float:
    """The width of text in pixels, erring on the wide side for common system fonts."""
    return font * sum(_EMS.get(letter) or _ems(letter) for letter in text)


def shorten(text: str, width: float, font: float) -> str:
    text = " ".join(text[:400].split())
    if measure(text, font) <= width:
        return text
    while text and measure(text + "…", font) > width:
        text = text[:-1]
    return text.rstrip() + "…"


def wrap(text: str, width: float, font: float, max_lines: int = 2) -> list[str]:
    """At most `most` lines, the last shortened if it must be."""
    words = text.split()
    count = 1
    while count < len(words) and measure(" ".join(words[: count + 1]), font) <= width:
        count += 1
    if max_lines == 1 or count >= len(words):
        return [shorten(text, width, font)]
    first = shorten(" ".join(words[:count]), width, font)
    return [first, *wrap(" ".join(words[count:]), width, font, max_lines - 1)]


def setting_line(name: str, value: str, width: float, font: float) -> str:
    """A variable and its value on one line. The name is shortened before the value is."""
    tail = f" = {value}" if value else ""
    room = max(width - measure(tail, font), 0.4 * width)
    return shorten(shorten(name, room, font) + tail, width, font)


def wrap_setting(name: str, value: str, width: float, font: float) -> list[str]:
    """A variable and its value on at most two lines."""
    named = wrap(name, width, font)
    if value and len(named) == 1 and measure(f"{name} = {value}", font) > width:
        return [named[0], shorten(f"= {value}", width, font)]
    return [*named[:-1], setting_line(named[-1], value, width, font)]


def _ems(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    return 0.72 if letter.isupper() else 0.58
