"""The observations and settings that one owner has saved on workspaces that cannot be changed.

The file is {"version": 2, "workspaces": {key: {name: values}}, "settings": {key: settings}}.
Version 1 lacks the settings, and is also what release 0.1.0 kept in the browser.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import pydantic

from ...explain import InputError
from .disk import disk_errors, file_lock, locked, put, writing
from .naming import unique
from .quota import Quota
from .settings import BoardSettings, checked
from .workspace import Saved


class _Content(pydantic.BaseModel):
    version: Literal[1, 2]
    workspaces: dict[str, dict[str, dict[str, Any]]]
    settings: dict[str, BoardSettings] = pydantic.Field(default_factory=dict)


class ObservationFile:
    def __init__(self, quota: Quota, defaults: Mapping[str, BoardSettings] | None = None) -> None:
        #: By key, the settings that hold until the owner saves others.
        self.defaults = defaults or {}
        self._quota, self.path = quota, quota.folder / "observations.json"

    def of(self, key: str) -> "_Observations":
        return _Observations(self, key)

    def read(self) -> dict[str, Any]:
        return self.content().workspaces

    def content(self) -> _Content:
        with disk_errors("read"):
            try:
                return _Content.model_validate_json(self.path.read_bytes())
            except FileNotFoundError:
                return _Content(version=2, workspaces={})
            except pydantic.ValidationError as error:
                raise InputError(
                    "The saved observations are damaged or from a newer Whyboard, so nothing was "
                    "saved over them. Upgrade, or move observations.json out of the home folder."
                ) from error

    def change(self, part: str, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Change the "workspaces" or the "settings", as they are stored at this moment."""
        with locked(file_lock(self.path.with_suffix(".lock"))):
            fields = dict(self.content())
            fields |= {"version": 2, part: change(fields[part])}
            content = _Content(**fields).model_dump_json().encode()
            if (growth := len(content) - (self.path.exists() and self.path.stat().st_size)) > 0:
                self._quota.require(growth)
            with writing(self.path.parent) as temporary:
                temporary.write(content)
                put(temporary, self.path)

    def adopt(self, content: Any) -> bool:
        """Add those that were kept elsewhere, and say whether they are now safe here."""

        def merged(stored: dict[str, Any]) -> dict[str, Any]:
            every = {key: dict(saved) for key, saved in stored.items()}
            for key, others in given.workspaces.items():
                saved = every.setdefault(key, {})
                for name, values in others.items():
                    if saved.get(name) != values:
                        saved[unique(name, saved)] = values
            return every

        with suppress(InputError, pydantic.ValidationError):
            given = _Content.model_validate(content)
            self.change("workspaces", merged)
            if given.settings:
                self.change("settings", lambda stored: given.settings | stored)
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
        self.file.change(
            "workspaces", lambda every: every | {self.key: change(every.get(self.key, {}))}
        )

    @property
    def settings(self) -> BoardSettings:
        with suppress(InputError):
            return self._among(self.file.content().settings)
        return self._among({})

    def save_settings(self, change: Callable[[BoardSettings], BoardSettings]) -> None:
        self.file.change(
            "settings", lambda every: every | {self.key: checked(change(self._among(every)))}
        )

    def _among(self, every: Mapping[str, BoardSettings]) -> BoardSettings:
        return every.get(self.key) or self.file.defaults.get(self.key) or BoardSettings()
