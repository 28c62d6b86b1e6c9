"""One of a workspace's models."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...explain import Explainer
from ...explain.data.dataset import Dataset


@dataclass(eq=False)
class ModelEntry:
    """A model that is made ready when it is first asked something."""

    description: str
    load: Callable[[], Explainer]
    ready: Explainer | None = None
    #: Whether it has a process of its own, and so cannot slow the others.
    remote: bool = False
    #: The Python expression for its explainer, after the workspace's `code`.
    code: str = ""
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def explainer(self) -> Explainer:
        with self._lock:
            if self.ready is None:
                self.ready = self.load()
            return self.ready

    def on(self, dataset: Dataset, name: str, python: str, is_training: bool) -> "ModelEntry":
        """The same model on another table, for which `python` is the expression."""
        return replace(
            self,
            load=lambda: self.explainer().on(dataset, name=name, is_training=is_training),
            ready=None,
            code=f"{self.code}.on({python}, name={name!r}{', is_training=True' * is_training})",
        )
