"""What break-down and Shapley values share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...data.groups import Player
from ...explainer import Explainer
from ...results import GroupSetting, Setting, common_fields


def game_fields(ex: Explainer, *rows: Floats, **options: Any) -> dict[str, Any]:
    """`common_fields` for the attributions' game. In ratios the baseline is a geometric mean."""
    fields = common_fields(ex, *rows, **options)
    if ex.ratios:
        game = ex.game
        fields["outcome"] = replace(fields["outcome"], contributions="factors")
        fields["baseline"] = float(np.exp(game.baseline))
        fields["path"] = game.engine.path_name(*rows)
    return fields


def as_reported(ex: Explainer, shares: Floats) -> Floats:
    """The game's shares as contributions: in ratios, factors."""
    return np.exp(shares) if ex.ratios else shares


def setting_of(ex: Explainer, player: Player, x: Floats) -> Setting:
    members = [Setting(ex.variables[j], x[j]) for j in player.columns]
    return GroupSetting.of(player.name, members) if player.is_group else members[0]


def attribution(
    ex: Explainer,
    x: Floats,
    shares: Floats,
    steps: Sequence[Sequence[int]] | None = None,
    **columns: Floats,
) -> dict[str, Any]:
    """The fields of an Attribution with a row for each player, or for each step of players."""
    settings = [setting_of(ex, player, x) for player in ex.players]
    steps = [(j,) for j in range(len(settings))] if steps is None else steps
    terms = tuple(tuple(settings[j] for j in step) for step in steps)
    values = [t[0].value if len(t) == 1 else ":".join(s.text for s in t) for t in terms]
    table = pd.DataFrame(
        {
            "variable": [":".join(setting.variable.name for setting in term) for term in terms],
            "value": pd.Series(values, dtype=object),
            "contribution": as_reported(ex, shares),
            **columns,
        }
    )
    return {"table": table, "terms": terms, "prediction": ex.predict_row(x)}
