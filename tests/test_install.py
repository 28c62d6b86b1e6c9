"""Installing brings no GPU library, and leaves the user's own libraries as they are."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import uv

ROOT = Path(__file__).parents[1]
MID_2024 = (
    "beautifulsoup4==4.12.3 cachetools==5.3.3 jinja2==3.1.4 joblib==1.4.2 lightgbm==4.4.0 "
    "numba==0.60.0 pandas==2.2.2 platformdirs==4.2.2 psutil==5.9.8 pyarrow==16.1.0 "
    "scikit-learn==1.5.0 scipy==1.13.1 threadpoolctl==3.5.0 tqdm==4.66.4"
)


def resolved(*requirements):
    """What an environment holds that has Whyboard and these, on Linux."""
    command = [uv.find_uv_bin(), "pip", "compile", "--system-certs", "--no-header", "--no-annotate"]
    where = ["--python-version", "3.11", "--python-platform", "x86_64-manylinux_2_28"]
    return subprocess.run(
        [*command, *where, ROOT / "pyproject.toml", "-"],
        input="\n".join(requirements),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.split()


@pytest.mark.parametrize("numpy", ["numpy==1.26.4", "numpy==2.0.0"])
def test_the_libraries_of_mid_2024_can_stay(numpy):
    own = [numpy, *MID_2024.split()]
    assert set(own) <= set(resolved(*own))


def test_the_package_brings_no_xgboost_and_no_gpu_library():
    packages = resolved()
    assert any(package.startswith("scikit-learn==") for package in packages)
    assert [package for package in packages if re.search("xgboost|nvidia|cuda", package)] == []


@pytest.mark.skipif(sys.platform != "linux", reason="xgboost-cpu is not what macOS gets")
@pytest.mark.parametrize(("has_own", "added"), [(False, ["xgboost_cpu"]), (True, [])])
def test_make_run_adds_xgboost_cpu_only_where_there_is_no_xgboost(tmp_path, has_own, added):
    venv.create(tmp_path)
    [site] = tmp_path.glob("lib/*/site-packages")
    if has_own:
        (site / "xgboost.py").touch()
    subprocess.run(
        ["make", f"PYTHON={sys.executable}", f"VENV={tmp_path}", tmp_path / ".run"],
        cwd=ROOT,
        env=os.environ | {"PIP_NO_DEPS": "1", "MAKEFLAGS": ""},
        check=True,
    )
    assert [path.name.split("-")[0] for path in site.glob("xgboost*.dist-info")] == added
