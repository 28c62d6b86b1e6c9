import pandas as pd
from whyboard import explain
from whyboard.components import figure


def test_a_disputed_variable_is_shaded_although_it_is_among_the_smallest():
    data = pd.DataFrame(0, index=range(2), columns=[*"abcdefghijklm", "z"])
    results = [
        explain.shapley(
            explain.Explainer(
                lambda f, z=z: f.drop(columns="z").sum(axis=1) + z * f.z, data, label=str(z)
            ),
            dict.fromkeys(data, 1),
        )
        for z in (0.9, -0.9)
    ]
    chart = figure(*results, view="models")
    labels = chart.layout.yaxis.ticktext
    assert "others" in labels[-2]
    assert [labels[y][0] for y in chart.data[0].y] == ["z"]
