import re
import subprocess
import sys
from pathlib import Path

from whyboard.components.server import used_components


def test_the_command_imports_just_the_components_that_the_pages_use():
    sources = Path(used_components.__file__).parents[1].rglob("*.py")
    pattern = r"\b(?:dmc|dcc|html|dash_table)\.[A-Z]\w*"
    used = {name for path in sources for name in re.findall(pattern, path.read_text("utf-8"))}
    code = f"""
import {used_components.__name__} as used_components
used_components.leave_out_unused()
import dash_mantine_components as dmc
from dash import dash_table, dcc, html
for name in "dmc", "dash_table", "dcc", "html":
    print(*(f"{{name}}.{{n}}" for n, v in vars(eval(name)).items() if isinstance(v, type)))
"""
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(imported) == used | {"dcc.Location"}
