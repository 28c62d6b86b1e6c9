"""Prints each of Whyboard's requirements pinned to its lower bound, for `make test-floor`."""

import re
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    for requirement in [*project["dependencies"], *project["optional-dependencies"]["cluster"]]:
        name, bound = re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()
        print(f"{name}=={bound}")
