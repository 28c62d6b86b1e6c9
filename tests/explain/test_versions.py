import sys

import pytest
from whyboard.explain.versions import installed_version


@pytest.mark.parametrize(
    ("package", "expected"), [("xgboost", "2.1.4"), ("xgboost_cpu", "2.1.4"), ("lightgbm", None)]
)
def test_xgboost_has_a_version_under_either_name(tmp_path, monkeypatch, package, expected):
    (folder := tmp_path / f"{package}-2.1.4.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: {package}\nVersion: 2.1.4\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert installed_version("xgboost") == expected
