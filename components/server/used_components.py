"""Importing only those of Dash's and Mantine's components that the pages use.

The packages define over 300, which takes a tenth of the time to the first chart.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

#: By package. Dash itself uses `Location`.
USED = {
    "dash.dash_table": "",
    "dash.dcc": "Location Markdown Store",
    "dash.html": (
        "A Aside B Button Code Details Div H1 H2 H3 Header Li Main Nav Ol P Pre Section Span "
        "Strong Summary Table Tbody Td Th Thead Tr"
    ),
    "dash_mantine_components": (
        "Chip ChipGroup ColorSchemeToggle Loader MantineProvider Modal MultiSelect Pagination "
        "Popover PopoverDropdown PopoverTarget SegmentedControl Select Slider TextInput Textarea"
    ),
}


class _Imports(ModuleType):
    """Takes the place of the module in which a package lists its components."""

    def __init__(self, package: str) -> None:
        super().__init__(f"{package}._imports_")
        self.__package__, self.__all__ = package, USED[package].split()

    def __getattr__(self, name: str) -> Any:
        if name not in self.__all__:
            raise AttributeError(name)
        return getattr(import_module(f"{self.__package__}.{name}"), name)


def leave_out_unused() -> None:
    """Only for a process of Whyboard's own: other code would miss the rest."""
    for imports in map(_Imports, USED):
        sys.modules.setdefault(imports.__name__, imports)
