import json

import pandas as pd
import pytest
from owners import loans, outputs, same, save
from sklearn.ensemble import RandomForestRegressor
from whyboard.app import main

X, Z = loans(120)
ROWS = X[["debt"]].assign(home=X.home.map({"family": 0, "own": 1, "rent": 2}))
MODEL = RandomForestRegressor(9, random_state=0).fit(ROWS, Z)


@pytest.fixture
def flags(tmp_path):
    X.assign(z=Z).to_csv(tmp_path / "t.csv", index=False)
    return [
        "--data",
        str(tmp_path / "t.csv"),
        "--model",
        str(save(tmp_path, model=MODEL)),
        "--target",
        "z",
    ]


@pytest.mark.parametrize(
    "command", [["shap", "--out", "v.parquet"], ["report", "--row", "1", "--out", "r.json"]]
)
def test_a_guess_is_described_in_the_words_of_the_command(command, flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(
        SystemExit, match=r"(?s)Number the levels.*Pass --guess.*--preparation FILE"
    ):
        main([*command, *flags])


def test_it_is_accepted_or_corrected_by_a_flag(flags, tmp_path):
    main(["shap", *flags, "--guess", "--out", str(tmp_path / "v.parquet")])
    values = pd.read_parquet(tmp_path / "v.parquet")
    assert list(values.sum(axis=1) + values.attrs["baseline"]) == same(outputs(MODEL, ROWS))
    (tmp_path / "steps").write_text(
        "home = codes(home, {'family': 2, 'own': 2, 'rent': 0})\ninputs(debt, home)"
    )
    main(
        [
            "report",
            *flags,
            "--preparation",
            str(tmp_path / "steps"),
            "--row",
            "1",
            "--out",
            str(tmp_path / "r.json"),
        ]
    )
    [explained] = json.loads((tmp_path / "r.json").read_text())["explanations"]
    assert explained["prediction"] == pytest.approx(
        outputs(MODEL, ROWS.assign(home=2 * (X.home != "rent")))[0]
    )
