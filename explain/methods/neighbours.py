"""Local diagnostics: how the model does on the rows most like an observation."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from ..arrays import Floats, Ints
from ..data.variables import encode_table
from ..errors import require_count
from ..explainer import Explainer, Observation
from ..results import Neighbours, common_fields
from .ceteris_paribus import ceteris_paribus
from .helpers.attribution import predict_one
from .helpers.support import Support


def neighbours(
    ex: Explainer, obs: Observation, k: int = 25, *, variable: str | None = None
) -> Neighbours:
    """The `k` nearest rows by Gower's distance (1971), with their residuals, observed − predicted.

    Ties go by row order, and rows without a target are passed over. `variable` adds the
    neighbours' ICE curves along it.
    """
    require_count("k", k)
    x = ex.encode(obs)
    candidates = ex.usable[~np.isnan(ex.observed[ex.usable])]
    distances = gower(ex, x, candidates)
    nearest = np.argsort(np.round(distances, 12), kind="stable")[:k]
    rows = candidates[nearest]
    everyone = ex.residuals(ex.reference, ex.engine.predictions)
    if len(ex.reference) == len(ex.usable):
        places = np.searchsorted(ex.reference, rows)
        codes, outputs = ex.engine.reference[places], ex.engine.predictions[places]
    else:
        codes = encode_table(ex.data.iloc[rows], ex.variables)
        outputs = ex.engine.own(codes)
    residuals = ex.residuals(rows, outputs)
    others = everyone[~np.isin(ex.reference, rows) & ~np.isnan(everyone)]
    test = ks_2samp(residuals, others, method="asymp")[:2] if len(others) > 1 else (0.0, 1.0)
    result = Neighbours(
        **common_fields(ex, x, rows_used=len(candidates)),
        table=pd.DataFrame({"row": rows, "distance": distances[nearest], "residual": residuals}),
        prediction=predict_one(ex, x),
        everyone=everyone[~np.isnan(everyone)],
        ks_statistic=float(test[0]),
        ks_p_value=float(test[1]),
        predictions=outputs[:, ex.output],
        oddities=Support(ex).oddities(x),
    )
    if variable is None:
        return result
    column, own = ex.position(variable), ceteris_paribus(ex, obs, variable)
    curves = ex.engine.curves(codes, column, own.grid, ex.output)
    profile = replace(own, curves=curves, curve_rows=tuple(rows.tolist()))
    return replace(result, profile=profile, codes=codes[:, column])


def gower(ex: Explainer, x: Floats, rows: Ints) -> Floats:
    """The mean over variables of |difference| / range, or of whether the levels differ.

    Ranges include the observation. Constant numbers and missing pairs are left out of the mean.
    """
    total, compared = np.zeros(len(rows)), np.zeros(len(rows))
    for column, (variable, own) in enumerate(zip(ex.variables, x, strict=True)):
        codes = (
            ex.engine.reference[:, column]
            if len(ex.reference) == len(ex.data)
            else variable.encode(ex.data.iloc[:, column])
        )
        gaps = np.abs(codes[rows] - own)
        extent = max(variable.high, own) - min(variable.low, own)
        if variable.has_levels or extent > 0:
            total += np.nan_to_num(np.minimum(gaps if variable.has_levels else gaps / extent, 1))
            compared += ~np.isnan(gaps)
    return np.divide(total, compared, out=np.ones(len(rows)), where=compared > 0)
