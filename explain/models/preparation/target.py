"""From a model's outputs back to the target: a logged, scaled, numbered or cut one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from ...arrays import Floats, Ints
from ...data.variables import level_text
from ...errors import listed
from ...formatting import number
from ..binding import spelling
from ..facts import Level, Part
from ..model import Model
from .formula import literal
from .functions import Evaluation
from .plan import Entry, Phase, codes_formula

#: A row's loss counts as at most this many times that of predicting the average.
_MAX_LOSS = 9
_MAX_MAPPED_LEVELS = 30


@dataclass(frozen=True)
class TargetFit:
    """How outputs are set against the target, and the entries that this takes."""

    #: For each row its number or the position of its class; NaN where that is unknown.
    truth: Floats
    entries: tuple[Entry, ...] = ()
    #: Whether the target itself must be changed, and why it cannot be used if it cannot.
    maps_target: bool = False
    problem: str = ""
    #: For a classifier, what is added to each class's log-chance to make its mean right.
    shifts: Floats | None = None

    def predicted(self, outputs: Floats) -> Floats:
        run = Evaluation({"prediction": outputs[:, 0]}, len(outputs))
        return run.numbers(self.entries[0].line.evaluate(run)[0]) if self.entries else outputs[:, 0]

    def residuals(self, outputs: Floats) -> Floats:
        """Rows × outputs."""
        if self.shifts is None:
            return (self.truth - self.predicted(outputs))[:, None]
        hits = np.where(
            np.isnan(self.truth), np.nan, self.truth == np.arange(outputs.shape[1])[:, None]
        ).T
        return np.asarray(hits - softmax(outputs + self.shifts, axis=1))

    def losses(self, log_chances_or_outputs: Floats) -> Floats:
        """Squared errors, in which always predicting the average has a mean of 1."""
        known, outputs = self.truth[~np.isnan(self.truth)], log_chances_or_outputs
        with np.errstate(all="ignore"):
            if self.shifts is None:
                errors = (self.predicted(outputs) - self.truth) ** 2 / known.var()
                limit = _loss_limit(known)
                # Still rising past the limit, so that of two wild fits the nearer one wins.
                errors = np.minimum(errors, limit) + np.log1p(np.minimum(errors, 1e30) / limit) / 10
                return np.where(np.isnan(self.truth), np.nan, np.nan_to_num(errors, nan=2 * limit))
            hits = self.truth[:, None] == np.arange(outputs.shape[1])
            errors = ((softmax(outputs + self.shifts, axis=1) - hits) ** 2).sum(axis=1)
            usual = 1 - ((hits.sum(axis=0) / len(known)) ** 2).sum()
        return np.where(np.isnan(self.truth), np.nan, errors / usual)


def _loss_limit(truth: Floats) -> float:
    """Where most of a target is 0, as claims are, its few large values are what a model predicts.

    With their losses cut off, any change that sent the predictions to 0 would look like a gain.
    """
    if np.count_nonzero(truth) > len(truth) / 4:
        return _MAX_LOSS
    return max(_MAX_LOSS, float(np.max(truth**2) / truth.var()))


def comparable(model: Model, outputs: Floats) -> Floats:
    """Outputs as `TargetFit.losses` takes them."""
    return np.log(outputs.clip(1e-12)) if model.scale == "probability" else outputs


def fit_target(model: Model, y: pd.Series, outputs: Floats) -> TargetFit:
    """`outputs` are comparable ones, for the rows of `y`."""
    nothing = np.full(len(y), np.nan)
    # A ranker's scores are in no units.
    if y.nunique() < 2 or model.name.endswith("Ranker"):
        return TargetFit(nothing)
    if y.count() < 10:
        # So few rows are evidence only where numbers are predicted almost exactly.
        if model.classes or y.dtype.kind not in "iuf" or y.nunique() < 3:
            return TargetFit(nothing)
        fit = TargetFit(y.to_numpy(dtype=float, na_value=np.nan))
        return fit if np.nanmean(fit.losses(outputs)) < 0.05 else TargetFit(nothing)
    if not model.classes:
        numbers = (
            pd.to_numeric(y, errors="coerce") if y.dtype.kind != "M" else y.map(lambda _: np.nan)
        )
        if numbers.count() < y.count():
            return TargetFit(
                nothing,
                problem=(
                    "The model predicts a number, but the target holds "
                    f"{listed(y.dropna().unique(), 4)}."
                ),
            )
        return _fit_numbers(model.parts, numbers.to_numpy(dtype=float, na_value=np.nan), outputs)
    fit = _fit_classes(model, y, softmax(outputs, axis=1))
    known = ~np.isnan(fit.truth)
    shifts = np.zeros(outputs.shape[1])
    if known.any():
        # Many models are fitted on rebalanced classes, which must not count against them.
        shares = np.bincount(fit.truth[known].astype(int), minlength=len(shifts)) / known.sum()
        for _ in range(40):
            means = softmax(outputs[known] + shifts, axis=1).mean(axis=0)
            shifts = (shifts + np.log((shares + 1e-6) / (means + 1e-6))).clip(-3, 3)
    return TargetFit(fit.truth, fit.entries, fit.maps_target, fit.problem, shifts)


def _fit_numbers(parts: Sequence[Part], truth: Floats, outputs: Floats) -> TargetFit:
    plain, known = TargetFit(truth), truth[np.isfinite(truth)]
    if (loss := np.nanmean(plain.losses(outputs))) < 0.5:
        return plain
    fits = [
        TargetFit(truth, (entry,))
        for entry in _outputs(parts, known, outputs[np.isfinite(truth), 0])
    ]
    losses = [np.nanmean(fit.losses(outputs)) - 0.05 * bool(fit.entries[0].parts) for fit in fits]
    if min(losses) < min(0.98, 0.7 * loss):
        return fits[int(np.argmin(losses))]
    middle, reach = np.median(outputs), np.ptp(known)
    wild = not known.min() - 2 * reach < middle < known.max() + 2 * reach
    typical = np.median(np.abs(known))
    if wild or (typical and not 1 / 20 < np.median(np.abs(outputs)) / typical < 20 and loss > 1.5):
        problem = (
            f"The model's predictions are about {number(float(middle), 3)}, and the target is "
            f"about {number(float(np.median(known)), 3)}."
        )
        return TargetFit(truth, problem=problem)
    return plain


def _outputs(parts: Sequence[Part], known: Floats, raw: Floats) -> Iterator[Entry]:
    def entry(formula: str, title: str, part: str = "") -> Entry:
        why = (
            f"The model's own numbers are about {number(float(np.median(raw)), 3)}, and the "
            f"target is about {number(float(np.median(known)), 3)}."
        )
        if part:
            return Entry(Phase.OUTPUT, (), f"output({formula})", title, parts=(part,))
        return Entry(Phase.OUTPUT, (), f"output({formula})", title, "guess", why)

    for part in (part for part in parts if part.kind == "scaler" and part.width == 1):
        unscaled = f"prediction * {part.spreads[0]!r} + {part.centres[0]!r}"
        yield entry(unscaled, f"Undo the scaling of the target by {part.label}", part.label)
    if known.min() >= 0:
        with np.errstate(all="ignore"):
            plus_one = not abs(np.mean(np.log(known) - raw)) <= abs(np.mean(np.log1p(known) - raw))
        title = "Undo the logarithm of the target"
        yield entry("expm1(prediction)" if plus_one else "exp(prediction)", title)
        yield entry("10 ** prediction", title)
        yield entry("prediction ** 2", "Undo the square root of the target")
    title = "Undo a scaling of the target that was not saved"
    if abs(np.median(raw)) < 0.6 and raw.std() < 1.5 and not abs(known.mean()) + known.std() < 3:
        yield entry(f"prediction * {known.std():.8g} + {known.mean():.8g}", title)
    if -0.2 < np.median(raw) < 1 and raw.std() < 0.5 and known.max() > 3:
        yield entry(f"prediction * {np.ptp(known):.8g} + {known.min():.8g}", title)
    for power in (-6, -5, -3, -2, 2, 3, 5, 6):
        yield entry(f"prediction * 1e{power}", "Put the prediction in the target's units")


def saved_classes(model: Model, labels: Sequence[Level] | None) -> Entry | None:
    """The names of a classifier's numbered classes, from a part that fits the target's labels."""
    if not model.classes or any(isinstance(c, str | bool) for c in model.classes):
        return None
    for part in (part for part in model.parts if part.kind in ("encoder", "mapping", "list")):
        codes = part.values or range(len(part.keys))
        for names, numbers in (part.keys, codes), (codes, part.keys):
            by_code = dict(zip(map(spelling, numbers), names, strict=False))
            if by_code.keys() != set(map(spelling, model.classes)):
                continue
            if labels is None:
                fits = all(isinstance(name, str) for name in names) and bool(
                    re.search(r"(?i)target|class(es|_)|(^|_)y($|_)", part.key)
                )
                named = {spelling(name): name for name in names}
            else:
                named = {spelling(name): name for name in (*names, *labels)}
                fits = len(named) == len(names)
            found = [named[spelling(by_code[spelling(c)])] for c in model.classes]
            if fits and list(map(level_text, found)) != list(map(level_text, model.classes)):
                title = f"Name the classes as {part.label} does"
                return Entry(
                    Phase.OUTPUT,
                    (),
                    f"classes({', '.join(map(_class, found))})",
                    title,
                    parts=(part.label,),
                )
    return None


def _class(label: object) -> str:
    return repr(label) if isinstance(label, bool) else literal(label)


def _fit_classes(model: Model, y: pd.Series, chances: Floats) -> TargetFit:
    places, found = pd.factorize(y, sort=y.dtype.kind in "biuf")
    labels, classes = found.tolist(), [spelling(c) for c in model.classes]

    def truth(positions: Sequence[float] | Ints) -> Floats:
        return np.array([*positions, np.nan])[places]

    if all(spelling(label) in classes for label in labels):
        return TargetFit(truth([classes.index(spelling(label)) for label in labels]))
    if entry := saved_classes(model, labels):
        named = [spelling(name) for name in entry.line.evaluate(Evaluation({}, 1))]
        return TargetFit(truth([named.index(spelling(label)) for label in labels]), (entry,))
    problem = (
        f"The model's classes are {listed(model.classes)}, and the target's are {listed(labels)}."
    )
    known = [classes.index(s) if (s := spelling(label)) in classes else np.nan for label in labels]
    if np.mean(~np.isnan(truth(known)[places >= 0])) > 0.8:
        kept = [label for label in labels if spelling(label) in classes]
        kept += [c for c in model.classes if spelling(c) not in map(spelling, kept)]
        formula = f"target(y if y in [{', '.join(map(literal, kept))}] else None)"
        title, why = "Leave out the targets that are no class of the model's", "Most of them are."
        return TargetFit(
            truth(known), (Entry(Phase.OUTPUT, (), formula, title, "guess", why),), True, problem
        )
    if len(labels) > max(_MAX_MAPPED_LEVELS, len(classes)):
        return _cut(model, y, chances, problem)
    means = np.array([chances[places == place].mean(axis=0) for place in range(len(labels))])
    if len(labels) == len(classes):
        positions = linear_sum_assignment(-means)[1]
        if not any(isinstance(c, str) for c in model.classes):
            # The explainer names numbered classes, where the predictions clearly show how.
            return TargetFit(truth(positions))
    elif y.dtype.kind in "iuf" and len(classes) == 2:
        return _cut(model, y, chances, problem)
    else:
        positions = (means - chances.mean(axis=0) / 2).argmax(axis=1)
    codes = {label: model.classes[p] for label, p in zip(labels, positions, strict=True)}
    why = "Each is put in the class that the model gives its rows."
    entry = Entry(
        Phase.OUTPUT,
        (),
        f"target({codes_formula('y', codes)})",
        "Map the target to the model's classes",
        "guess",
        why,
    )
    return TargetFit(truth(positions), (entry,), True, problem)


def _cut(model: Model, y: pd.Series, chances: Floats, problem: str) -> TargetFit:
    """For two classes and a number: the cut that agrees best with the model's chances."""
    if len(model.classes) != 2 or y.dtype.kind not in "iuf":
        return TargetFit(np.full(len(y), np.nan), problem=problem)
    values = y.to_numpy(dtype=float, na_value=np.nan)
    known = ~np.isnan(values)
    cuts = np.unique(np.quantile(values[known], np.linspace(0, 1, 201), method="lower"))[:-1]
    # A positive agreement means that the rows above a cut are of the second class.
    lead = chances[known, 1] - chances[known, 1].mean()
    agreement = np.array([lead @ (above := values[known] > cut) / above.std() for cut in cuts])
    best = int(np.abs(agreement).argmax())
    low, high = (1, 0) if agreement[best] < 0 else (0, 1)
    formula = (
        f"target({_class(model.classes[high])} if y > {literal(cuts[best])} else "
        f"{_class(model.classes[low])})"
    )
    why = "That cut agrees best with the model's chances."
    entry = Entry(
        Phase.OUTPUT, (), formula, "Cut the target into the model's classes", "guess", why
    )
    truth = np.where(known, np.where(values > cuts[best], high, low), np.nan)
    return TargetFit(truth, (entry,), True, problem)
