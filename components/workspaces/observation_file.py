"""The observations that one owner has saved on workspaces that cannot be changed.

The file is {"version": 1, "workspaces": {key: {name: values}}}, and so is what release 0.1.0 kept
in the browser.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import pydantic

from ...explain import InputError
from .disk import disk_errors, file_lock, locked, put, writing
from .naming import unique
from .quota import Quota
from .workspace import Saved


class _Content(pydantic.BaseModel):
    version: Literal[1]
    workspaces: dict[str, dict[str, dict[str, Any]]]


class ObservationFile:
    def __init__(self, quota: Quota) -> None:
        self._quota, self.path = quota, quota.folder / "observations.json"

    def of(self, key: str) -> "_Observations":
        return _Observations(self, key)

    def read(self) -> dict[str, Any]:
        with disk_errors("read"):
            try:
                return _Content.model_validate_json(self.path.read_bytes()).workspaces
            except FileNotFoundError:
                return {}
            except pydantic.ValidationError as error:
                raise InputError(
                    "The saved observations are damaged or from a newer Whyboard, so nothing was "
                    "saved over them. Upgrade, or move observations.json out of the home folder."
                ) from error

    def change(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        with locked(file_lock(self.path.with_suffix(".lock"))):
            content = _Content(version=1, workspaces=change(self.read())).model_dump_json().encode()
            if (growth := len(content) - (self.path.exists() and self.path.stat().st_size)) > 0:
                self._quota.require(growth)
            with writing(self.path.parent) as temporary:
                temporary.write(content)
                put(temporary, self.path)

    def adopt(self, content: Any) -> bool:
        """Add those that were kept elsewhere, and say whether they are now safe here."""

        def merged(stored: dict[str, Any]) -> dict[str, Any]:
            every = {key: dict(saved) for key, saved in stored.items()}
            for key, others in _Content.model_validate(content).workspaces.items():
                saved = every.setdefault(key, {})
                for name, values in others.items():
                    if saved.get(name) != values:
                        saved[unique(name, saved)] = values
            return every

        with suppress(InputError, pydantic.ValidationError):
            self.change(merged)
            return True
        return False


@dataclass(frozen=True)
class _Observations:
    file: ObservationFile
    key: str

    @property
    def observations(self) -> Saved:
        with suppress(InputError):
            return self.file.read().get(self.key, {})
        return {}

    def save_observations(self, change: Callable[[Saved], Saved]) -> None:
        self.file.change(lambda every: every | {self.key: change(every.get(self.key, {}))})
