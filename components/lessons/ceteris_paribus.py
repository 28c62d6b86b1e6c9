"""Lesson: ceteris paribus or mutatis mutandis."""

from typing import Any

import numpy as np

from ...explain.formatting import fixed
from ...explain.lessons.ceteris_paribus import PERSON, SHORT, TALL, HeightProfiles, height_profiles
from ...explain.results import Profile
from ..catalog.options import Slider
from ..figures.axes import Scale
from ..figures.builder import Canvas, Figure
from .charts import BLUE, ORANGE, PALE, dots, plane
from .spec import Experiment, Lesson

_HEIGHT = Scale((138, 202), "Height (cm)")
_KEY = [(BLUE, "▬", "all else equal"), (ORANGE, "▬", "weight follows height")]


def _people(result: HeightProfiles, _: Any, canvas: Canvas) -> Figure:
    panel = plane(canvas, _HEIGHT, Scale((25, 115), "Weight (kg)"), [(PALE, "●", "people"), *_KEY])
    dots(panel, result.people["height"], result.people["weight"], PALE, 5)
    ends = np.array([150, 190])
    for colour, slope in (BLUE, 0), (ORANGE, result.slope):
        panel.line(
            ends.tolist(),
            (PERSON["weight"] + slope * (ends - PERSON["height"])).tolist(),
            colour,
            3.5,
        )
    dots(panel, [PERSON["height"]], [PERSON["weight"]], BLUE, 14)
    return panel.builder.figure()


def _curves(result: HeightProfiles, _: Any, canvas: Canvas) -> Figure:
    panel = plane(canvas, _HEIGHT, Scale((17, 33), "Body mass index"), _KEY)
    for colour, profile in (BLUE, result.alone), (ORANGE, result.together):
        panel.line(profile.grid.tolist(), profile.table["y"].tolist(), colour, 3.5)
    dots(panel, [PERSON["height"]], [result.alone.prediction], BLUE, 14)
    return panel.builder.figure()


def _course(profile: Profile) -> str:
    start, end = np.interp([SHORT, TALL], profile.grid, profile.table["y"])
    if abs(end - start) < 0.25:
        return f"stays at about {fixed((start + end) / 2, 1)}"
    return f"{'rises' if end > start else 'falls'} from {fixed(start, 1)} to {fixed(end, 1)}"


def _sentence(result: HeightProfiles, _: Any) -> str:
    return (
        f"From {SHORT} to {TALL} cm at the same weight, the index {_course(result.alone)}. Among "
        f"these people, who are {fixed(result.slope * (TALL - SHORT), 0)} kg heavier at {TALL} cm, "
        f"it {_course(result.together)}."
    )


LESSON = Lesson(
    key="ceteris_paribus",
    title="All else equal, or not?",
    idea=(
        "“What if I were taller?” can mean two things: taller with everything else as it is "
        "(*ceteris paribus*), or taller and as much heavier as tall people are (*mutatis "
        "mutandis*, with the changes that go with it). Our model is the body mass index, "
        "weight ÷ height², so there is no mystery in it. Yet the two answers differ."
    ),
    experiments=[
        Experiment(
            "Grow a person of 170 cm and 70 kg",
            "Take the correlation down to 0, and then up until the two curves go opposite ways.",
            [Slider("correlation", "Correlation of height and weight", 0.8, 0, 0.95, 0.05)],
            height_profiles,
            {"People, and the two ways to grow": _people, "The index along each way": _curves},
            _sentence,
        )
    ],
    summary=(
        "Neither answer is wrong. The first describes the model, and may ask it about people who "
        "do not exist. The second describes the people, and credits height with what weight does."
        "\n\n$$\n"
        r"\text{ICE}(z) = m(z,\ w) \qquad \text{LD}(z) = E\,[\,m(z,\ W) \mid H = z\,]"
        "\n$$\n\nHere $m$ is the model, $z$ the height in question and $w$ the person’s weight."
    ),
    onwards=(
        "What if Kate were older? Both answers on the Titanic board",
        "variable=age&methods=ceteris_paribus,local_dependence",
    ),
)
