import awkward
import pytest
from visiting import Visitor, server_for
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.components.workspaces.sources import from_example, from_explainers
from whyboard.explain import Explainer
from whyboard.explain.examples import EXAMPLES


@pytest.fixture(scope="session")
def workspaces(titanic, boston):
    return {
        "titanic": from_example("titanic", titanic),
        "boston": from_example("boston", boston),
        "awkward": from_explainers(awkward.explainers(), key="awkward"),
        "loans": from_example("loans", EXAMPLES["loans"]()),
        "wine": from_example("wine", EXAMPLES["wine"]()),
        "untargeted": from_explainers(
            [Explainer(awkward.price, awkward.table())], key="untargeted"
        ),
        "mixed": from_explainers(awkward.classifiers(), key="mixed"),
    }


@pytest.fixture(scope="session")
def registry(workspaces, tmp_path_factory):
    return WorkspaceRegistry(workspaces.values(), tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def visit(registry):
    server = server_for(registry)

    def visit(address="", store=None):
        registry.observations.path.unlink(missing_ok=True)
        return Visitor(server, address, store)

    return visit
