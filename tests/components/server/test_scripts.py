import re
from importlib.resources import files

from visiting import owners_client


def test_plotly_arrives_whole_with_its_function_in_brackets(registry):
    own = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    opened = own.replace(b"this, () => {", b"this, (() => {", 1)
    expected = b"})));".join(opened.rsplit(b"}));", 1))
    assert owners_client(registry).get("/plotly.min.js").data == expected


def test_the_page_loads_no_polyfill_and_no_table(registry):
    scripts = str(re.findall(r'<script src="([^"]*)', owners_client(registry).get("/").text))
    assert "dash_renderer" in scripts and "polyfill" not in scripts and "dash_table" not in scripts
