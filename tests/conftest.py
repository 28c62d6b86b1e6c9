import os

import pytest
from hypothesis import settings
from whyboard.explain.examples import EXAMPLES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def model_cache(tmp_path_factory):
    os.environ["WHYBOARD_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def titanic(model_cache):
    return EXAMPLES["titanic"]()


@pytest.fixture(scope="session")
def boston(model_cache):
    return EXAMPLES["boston"]()


@pytest.fixture(scope="session")
def kate(titanic):
    return titanic.observations["Kate"]
