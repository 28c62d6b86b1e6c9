import json
import re

import awkward
import pytest
from whyboard.components.conversation import Conversation
from whyboard.components.storage.home import Home
from whyboard.components.workspaces import from_example, from_explainers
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


class Visitor:
    """Plays the browser's part in the conversation."""

    def __init__(self, conversation, address="", store=None):
        self.conversation, self.address, self.store = conversation, address, store
        self.shown, self.charts, self.problems = {}, {}, []

    def ask(self, *actions):
        answer = self.conversation.answer(
            {
                "visitor": str(id(self)),
                "address": self.address,
                "actions": [{"name": name, "value": value} for name, value in actions],
                "store": self.store,
                "shown": self.shown,
                "drawn": {key: chart["signature"] for key, chart in self.charts.items() if chart},
                "width": 1100,
                "height": 900,
            }
        )
        self.address, self.shown = answer["address"], answer["shown"]
        self.store = answer.get("store", self.store)
        self.charts |= {key: c["chart"] for key, c in answer["cards"].items() if "chart" in c}
        sent = json.dumps(answer["children"], default=lambda part: part.to_plotly_json())
        self.problems += re.findall(r'"children": "([^"]*)", "className": "problem"', sent)
        return answer

    def settle(self, *actions):
        answer = self.ask(*actions)
        while answer["pending"]:
            answer = self.ask()
        return answer


@pytest.fixture(scope="session")
def home(workspaces, tmp_path_factory):
    return Home(workspaces.values(), tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def visit(home):
    conversation = Conversation(home)
    return lambda address="", store=None: Visitor(conversation, address, store)
