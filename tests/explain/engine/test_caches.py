import numpy as np
from whyboard.explain.engine import caches


def test_each_row_is_predicted_once_while_recent_and_older_rows_are_merged(monkeypatch):
    monkeypatch.setattr(caches, "_RECENT_ROWS", 50)
    cache, rng, asked = caches.PredictionCache(2), np.random.default_rng(0), []

    def predict(rows):
        asked.extend(rows[:, 0])
        return rows * [1, -2]

    for _ in range(60):
        rows = rng.integers(600, size=(rng.integers(1, 80), 1)).astype(float)
        np.testing.assert_array_equal(cache.predict(rows, predict, 16), rows * [1, -2])
    assert len(asked) == len(set(asked)) > 500
    assert cache.nbytes == 24 * len(asked)
