"""What the cards that follow the prediction along one variable have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from ...explain.results import Profile
from ..figures import profiles as figures
from ..figures.builder import Span
from ..figures.choice import Drawing
from ..formatting.labelled_result import LabelledResult
from ..sentences import profiles as words
from . import tables
from .spec import Answers, CardContext, Content, content


def presenter(
    sentence: Callable[[Sequence[LabelledResult[Any]]], str],
) -> Callable[[Answers, CardContext, Drawing], Content]:
    def present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
        series = answers["profile"]
        return content(
            series, draw(series), sentence(series), words.caveats(series), table=tables.profile
        )

    return present


def extent(answers: Answers, context: CardContext) -> Span:
    results = [labelled.result for series in answers.values() for labelled in series]
    return figures.extent([result for result in results if isinstance(result, Profile)])
