"""The card on how the model does near an observation."""

from ... import explain
from ..figures.choice import Drawing
from ..sentences import coverage
from ..sentences import diagnostics as words
from . import tables
from .options import Choice, Number
from .spec import Answers, CardContext, CardSpec, Content, Guide, call, content


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series = answers["near"]
    first, sentence = series[0].result, f"{words.familiarity(series)} {words.neighbours(series)}"
    note = coverage.groups(first, "triangle or thin curve")
    return content(series, draw(series), sentence, note, table=tables.neighbours)


CARD = CardSpec(
    key="neighbours",
    name="Local diagnostics",
    question=lambda context: "Is the model right about similar rows?",
    local=True,
    options=lambda classes: (
        Choice("show", "Show", {"both": "Both", "errors": "Errors", "curves": "Curves"}),
        Number("k", "Neighbours", 25, 3, 100),
    ),
    calls=lambda context: {
        "near": call(
            explain.neighbours,
            k=context.options["k"],
            variable=None if context.options["show"] == "errors" else context.variable.name,
        )
    },
    present=_present,
    chart=lambda context: {"view": "curves"} if context.options["show"] == "curves" else {},
    needs_usual_scale=True,
    width=lambda context, n: 1 if n == 1 or context.options["show"] == "errors" else min(n, 3),
    judges=True,
    guide=Guide(
        reading=(
            "The triangles are the rows most like the observation, placed by how wrong the model "
            "was about them; the grey shape is the same for all rows. Triangles near zero are "
            "good news. Triangles mostly on one side mean that the model leans that way here.\n\n"
            "The thin curves are those rows' what-if curves, around the observation's thick one. "
            "If they run close together, the model is steady around this observation."
        ),
        formula=(
            r"r_i = y_i - m(x_i), \qquad "
            r"d(x, x_i) = \frac1p \sum_{j=1}^p \frac{|x_j - x_{ij}|}{\text{range}_j}"
        ),
        symbols=(
            "$r_i$ is a row's residual and $d$ its distance, in which two levels count 0 if they "
            "are the same and 1 if not."
        ),
        source=(
            "Gower (1971), Biometrics 27(4); Biecek and Burzykowski (2021), "
            "Explanatory Model Analysis, chapter 12."
        ),
    ),
)
