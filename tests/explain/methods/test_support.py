import numpy as np
import pandas as pd
from whyboard import explain


def test_what_models_share_about_the_data_does_not_reach_another_table():
    near = pd.DataFrame({"a": np.linspace(0, 1, 200), "b": 0.0})
    apart = near.assign(a=near["a"].round())
    for data, is_known in (near, True), (apart, False), (near, True):
        ex = explain.Explainer(lambda rows: rows["a"], data)
        profile = explain.ceteris_paribus(ex, {"a": 0, "b": 0}, "a", [0, 0.5])
        assert profile.supported.tolist() == [True, is_known]
