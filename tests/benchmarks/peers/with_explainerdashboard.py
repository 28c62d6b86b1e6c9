"""Serves explainerdashboard. The first start saves its explainer, and later ones load that."""

import socket
import sys
from pathlib import Path

import joblib
import pandas as pd
from explainerdashboard import ClassifierExplainer, ExplainerDashboard
from waitress import serve


def main(asked, saved):
    if Path(saved).exists():
        explainer = ClassifierExplainer.from_file(saved)
    else:
        request = joblib.load(asked)
        data = pd.DataFrame(request["features"]).add_prefix("f")
        explainer = ClassifierExplainer(request["forest"], data, pd.Series(request["y"]))
    board = ExplainerDashboard(explainer, shap_interaction=False, decision_trees=False)
    if not Path(saved).exists():
        explainer.dump(saved)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.__stdout__, flush=True)
    serve(board.flask_server(), sockets=[listener])


if __name__ == "__main__":
    sys.stdout = sys.stderr
    main(*sys.argv[1:])
