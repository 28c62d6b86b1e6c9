from pathlib import Path

import pytest
from whyboard.explain.models import environments
from whyboard.explain.models.files import ModelFile
from whyboard.explain.models.worker.adapters.xgboost import XGBoostAdapter


@pytest.mark.parametrize(
    ("kind", "sklearn", "xgboost", "wanted"),
    [
        ("xgboost", None, (1, 3), f"{XGBoostAdapter.package}==3.2.*"),
        ("pickle", None, (2, 0), f"{XGBoostAdapter.package}==3.2.*"),
        ("pickle", None, (3, 4), f"{XGBoostAdapter.package}==3.4.*"),
        ("pickle", (1, 3), (1, 7), f"{XGBoostAdapter.package}==2.1.*"),
        ("pickle", (1, 0), (1, 5), "xgboost==1.5.*"),
    ],
)
def test_the_fetched_xgboost_is_a_cpu_build_wherever_one_reads_the_file(
    monkeypatch, kind, sklearn, xgboost, wanted
):
    monkeypatch.setattr(environments, "installed_version", lambda library: None)
    monkeypatch.setattr(environments, "find_spec", lambda library: None)
    file = ModelFile(Path("m"), kind, 0, version=sklearn, libraries=("xgboost",), xgboost=xgboost)
    packages = environments.environment_for([file]).packages
    assert [package for package in packages if "xgboost" in package] == [wanted]
