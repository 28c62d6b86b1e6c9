import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.ensemble import GradientBoostingClassifier
from whyboard import explain
from whyboard.app import main
from whyboard.explain import batch


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shap")
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 20)).round(3)).add_prefix("v")
    model = GradientBoostingClassifier(n_estimators=10).fit(data, data.v0 * data.v1 > 0)
    joblib.dump(model, folder / "model.joblib")
    data.loc[7, "v3"] = np.nan
    data.to_csv(folder / "data.csv", index=False)
    return folder, explain.Explainer(model, data)


def shap(folder, *more):
    files = ["--data", folder / "data.csv", "--model", folder / "model.joblib"]
    main(["shap", *map(str, [*files, "--out", folder / "values.parquet", *more])])
    return pd.read_parquet(folder / "values.parquet")


def test_it_writes_every_rows_values_with_a_progress_bar(inputs, capsys, monkeypatch):
    monkeypatch.setattr(batch, "CHUNK_ROWS", 20)
    folder, ex = inputs
    table, expected = shap(folder, "--log-odds"), explain.shapley_values(ex.in_log_odds())
    pd.testing.assert_frame_equal(table, expected.table.reindex(range(50)))
    assert table.attrs["baseline"] == pytest.approx(expected.baseline)
    said = capsys.readouterr()
    assert "49/49" in said.err
    assert "49 rows, exact" in said.out


def test_raw_scores_of_three_classes_add_up_to_the_centred_scores(tmp_path):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)).round(3), columns=["a", "b"])
    model = GradientBoostingClassifier(n_estimators=3).fit(data, np.digitize(data.a, [-0.5, 0.5]))
    joblib.dump(model, tmp_path / "model.joblib")
    data.to_csv(tmp_path / "data.csv", index=False)
    table, scores = shap(tmp_path, "--raw-scores"), model.decision_function(data)
    totals = table.sum(axis=1).to_numpy() + table.attrs["baseline"]
    assert totals == pytest.approx(scores[:, 2] - scores.mean(axis=1))


def test_a_dask_cluster_gives_the_same_sampled_values(inputs, monkeypatch):
    monkeypatch.setattr(batch, "CHUNK_ROWS", 10)
    flags = ["--threshold", 30, "--group", "G=v0,v1", "--cohort", "v2>-1"]
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        there = shap(inputs[0], *flags, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert there.attrs["std_error"] > 0
    assert (there.columns[0], there.columns[-1]) == ("G", "decision")
    pd.testing.assert_frame_equal(there, shap(inputs[0], *flags), check_exact=True)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--out", "values.csv"], ".parquet"),
        (["--class", "maybe"], "classes"),
        (["--target", "y"], "no column"),
    ],
)
def test_a_bad_command_is_a_message(inputs, more, message):
    with pytest.raises(SystemExit, match=message):
        shap(inputs[0], *more)
