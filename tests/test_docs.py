import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_librarys_example_runs():
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[1]
    exec(code, names := {})
    assert names["result"].exact
    assert names["chart"].data


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
