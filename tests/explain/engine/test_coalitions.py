import numpy as np
from whyboard.explain.engine.shapley.coalitions import coalition_sizes


def test_a_coalitions_size_is_its_number_of_set_bits():
    drawn = np.random.default_rng(0).integers(2**31, size=1000)
    coalitions = np.array([0, 1, 2**16 - 1, 2**16, 2**31 - 1, *drawn], dtype=np.int32)
    assert list(coalition_sizes(coalitions)) == [f"{number:b}".count("1") for number in coalitions]
