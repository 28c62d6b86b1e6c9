import io

import numpy as np
import pandas as pd
import pytest
from whyboard.explain.models.worker import wire


@pytest.mark.parametrize("width", [4, 6], ids=["floats", "mixed"])
def test_dummies_travel_as_bytes_and_every_column_arrives_bit_for_bit(width):
    frame = pd.DataFrame(
        {
            "dummy": [0.0, 1, 1],
            "gappy": [0, 1, np.nan],
            "signed": [-0.0, 1, 0],
            "double": [0.0, 1, 2],
            "whole": [0, 1, 1],
            "single": np.float32([0, 1, 1]),
        }
    ).iloc[:, :width]
    (columns, arrays), stream = wire.pack(frame), io.BytesIO()
    assert [array.itemsize for array in arrays] == [1, 8, 8, 8, 8, 4][:width]
    wire.send(stream, {"columns": columns}, arrays)
    message, arrays = wire.receive(io.BytesIO(stream.getvalue()))
    arrived = wire.unpack(message["columns"], arrays)
    for name, values in frame.items():
        assert arrived[name].dtype == values.dtype
        assert arrived[name].to_numpy().tobytes() == values.to_numpy().tobytes()
