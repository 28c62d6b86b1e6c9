"""One entry for each lesson: its words, its controls and its charts."""

from . import asking, growing, imitating, sharing, shuffling, stepping
from .entry import Lesson

LESSONS: dict[str, Lesson] = {
    module.LESSON.key: module.LESSON
    for module in (growing, stepping, sharing, asking, shuffling, imitating)
}
