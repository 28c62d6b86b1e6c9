"""The board in an environment whose XGBoost or LightGBM is absent or cannot be loaded."""

import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import joblib
import lightgbm
import pandas as pd
import pytest
import uv
import xgboost
from driving import WHYBOARD, running
from owners import NUMBERS, loans
from visiting import Client

SITE = Path(sysconfig.get_path("purelib"))
X, Z = loans(100)


def new_environment(folder):
    """Its Python, and its empty folder of packages."""
    venv.create(folder, symlinks=True)
    return folder / "bin" / "python", next(folder.glob("lib/*/site-packages"))


@pytest.fixture(scope="module")
def absent(tmp_path_factory):
    python, site = new_environment(tmp_path_factory.mktemp("absent"))
    for entry in SITE.iterdir():
        if not entry.name.startswith("xgboost"):
            (site / entry.name).symlink_to(entry)
    python.with_name("uv").symlink_to(uv.find_uv_bin())
    return python


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    """Each booster is there, but the system cannot load its compiled library."""
    python, site = new_environment(tmp_path_factory.mktemp("broken"))
    (site / "rest.pth").write_text(f"import site; site.addsitedir({str(SITE)!r})")
    for name in "xgboost", "lightgbm":
        shutil.copytree(SITE / name, site / name, ignore=shutil.ignore_patterns("lib*.so"))
        for library in (SITE / name).rglob("lib*.so"):
            (site / library.relative_to(SITE)).touch()
    return python


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    X[NUMBERS].assign(z=Z).to_csv(folder / "table.csv", index=False)
    model = xgboost.XGBRegressor(n_estimators=5).fit(X[NUMBERS], Z)
    model.get_booster().save_model(folder / "xgboost.json")
    joblib.dump(model, folder / "xgboost.joblib")
    model = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1).fit(X[NUMBERS], Z)
    joblib.dump(model, folder / "lightgbm.joblib")
    return folder


def shap(python, saved, model, out, *flags):
    files = ["--data", saved / "table.csv", "--model", saved / model, "--target", "z"]
    command = [python, *WHYBOARD[1:3], "shap", *files, "--out", out, *flags]
    return subprocess.run(command, capture_output=True, text=True, cwd=saved)


@pytest.mark.parametrize(
    ("environment", "remedy"),
    [("absent", "`pip install xgboost-cpu`"), ("broken", "`brew install libomp`")],
)
def test_only_the_xgboost_example_says_what_is_missing(request, tmp_path, environment, remedy):
    with running([request.getfixturevalue(environment), *WHYBOARD[1:]], tmp_path) as base:
        titanic = Client(base, address="?methods=break_down")
        boston = Client(base, address="?example=boston&models=rf,xgboost&methods=break_down")
        for client in titanic, boston:
            client.settle()
            assert client.charts["break_down"]["figure"]["data"]
    assert titanic.problems == []
    assert boston.problems
    assert all("needs XGBoost" in problem and remedy in problem for problem in boston.problems)


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ("xgboost.json", [], "needs XGBoost, which cannot be loaded without the OpenMP runtime"),
        ("xgboost.joblib", [], "needs XGBoost, which cannot be loaded without the OpenMP runtime"),
        ("lightgbm.joblib", ["--trust"], "needs LightGBM, which cannot be imported (OSError"),
    ],
)
def test_a_model_file_is_not_blamed_for_its_library(broken, saved, tmp_path, model, flags, message):
    assert message in shap(broken, saved, model, tmp_path / "out.parquet", *flags).stderr


def test_without_xgboost_its_cpu_build_is_fetched_for_a_model(absent, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("WHYBOARD_CACHE", str(tmp_path))
    asked = shap(absent, saved, "xgboost.joblib", out := tmp_path / "out.parquet").stderr
    assert "needs xgboost-cpu" in asked and "--fetch-libraries" in asked
    shap(absent, saved, "xgboost.joblib", out, "--fetch-libraries").check_returncode()
    assert len(pd.read_parquet(out)) == len(X)
    packages = [path.name.split("-")[0] for path in tmp_path.glob("*/*/lib/*/*/*.dist-info")]
    assert [name for name in packages if name.startswith(("xgboost", "nvidia"))] == ["xgboost_cpu"]
