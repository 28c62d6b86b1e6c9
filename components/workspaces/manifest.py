"""workspace.json: everything about a stored workspace but the contents of its files."""

import json
import time
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from ...explain import InputError
from ...explain.models.preparation.steps import Preparation
from ...explain.tables.options import TableOptions
from .naming import stem
from .settings import BoardSettings, cannot_save, first_problem

VERSION = 3
MAX_TABLES = 12
#: The id of a workspace's first table, which the models are set up on.
MAIN = "main"
MAX_MODELS = 12
MAX_COMPANIONS = 100
MAX_TITLE_LENGTH = 80
#: For this many days, a deleted workspace, table, model or companion can be brought back.
BIN_DAYS = 7
_MAX_REMOVED = 100


class _Record(pydantic.BaseModel, frozen=True, extra="forbid"):
    def but(self, **changes: Any) -> Any:
        """A changed copy, checked like a stored one."""
        try:
            return self.model_validate({**dict(self), **changes})
        except pydantic.ValidationError as error:
            raise cannot_save(error) from error


class StoredFile(_Record, frozen=True):
    #: The SHA-256 of its contents, which is also its name on disk.
    id: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    #: What its owner called it.
    name: str


class StoredModel(_Record, frozen=True):
    label: Annotated[str, Field(min_length=1)]
    file: StoredFile
    #: Where it is in its file, if that holds several.
    part: str | None = None
    #: For a model whose inputs have no names: the columns that the user gave, in order.
    columns: tuple[str, ...] | None = None
    #: The steps, once the user has accepted or changed them. Until then they are worked out.
    preparation: Preparation | None = None
    #: Whether the guesses among those steps have been accepted.
    accepted: bool = False
    #: Whether the user has overridden the check of the model against the table.
    as_is: bool = False
    #: For a model fitted here: a fingerprint of the table and target, which fix the held-out rows.
    fitted_on: str | None = None


class StoredTable(_Record, frozen=True):
    #: It outlasts a new name, and tells two sheets of one file apart.
    id: Annotated[str, Field(pattern="^[0-9a-z]{1,16}$")]
    name: Annotated[str, Field(min_length=1, max_length=MAX_TITLE_LENGTH)]
    file: StoredFile
    reading: TableOptions = TableOptions()
    #: Whether the uploaded models were fitted on it.
    is_training: bool = False
    #: Whether its owner has yet to say if it belongs here or in a workspace of its own.
    is_offered: bool = False


class Removed(_Record, frozen=True):
    """A model, a table or a companion in the bin."""

    item: StoredModel | StoredTable | StoredFile
    #: When it was removed, in seconds since 1970.
    at: float

    @property
    def file(self) -> StoredFile:
        return self.item if isinstance(self.item, StoredFile) else self.item.file

    @property
    def name(self) -> str:
        return self.item.label if isinstance(self.item, StoredModel) else self.item.name

    @property
    def key(self) -> str:
        """The same for a model under any label and with any steps."""
        if isinstance(self.item, StoredTable):
            return f"table {self.item.id}"
        return f"{self.file.id} {getattr(self.item, 'part', None) or ''}".strip()


def is_expired(deleted_at: float) -> bool:
    return time.time() - deleted_at > BIN_DAYS * 86_400


class Manifest(_Record, frozen=True):
    version: Literal[3] = 3
    title: Annotated[str, Field(min_length=1, max_length=MAX_TITLE_LENGTH)]
    table: StoredFile
    reading: TableOptions = TableOptions()
    #: What the main table is called, if not after its file.
    table_name: Annotated[str, Field(max_length=MAX_TITLE_LENGTH)] = ""
    #: Whether the uploaded models were fitted on the main table.
    is_training: bool = False
    #: The tables beside the main one. Its columns' roles, types and labels hold for them too.
    further: Annotated[tuple[StoredTable, ...], Field(max_length=MAX_TABLES - 1)] = ()
    #: The columns that hold each row's weight and exposure.
    weights: str | None = None
    exposure: str | None = None
    target: str | None = None
    #: Whether the user has said what the target is, even that there is none.
    target_chosen: bool = False
    name_column: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    #: Numeric columns that hold levels.
    categorical: tuple[str, ...] = ()
    models: Annotated[tuple[StoredModel, ...], Field(max_length=MAX_MODELS)] = ()
    #: The files that were saved with the models. Each model takes from them what fits it.
    companions: Annotated[tuple[StoredFile, ...], Field(max_length=MAX_COMPANIONS)] = ()
    observations: dict[str, dict[str, str | int | float | None]] = Field(default_factory=dict)
    board: BoardSettings = BoardSettings()
    #: The bin, oldest first. No export holds it.
    removed: tuple[Removed, ...] = ()

    def replacing(self, stored: "Manifest | None") -> "Manifest":
        """This setup with what the board has stored. What it leaves out goes to the bin."""
        if stored is None:
            return self.but(removed=())
        present = {entry.key for entry in self._as_removed()}
        removed = [e for e in (*stored.removed, *stored._as_removed()) if e.key not in present]
        return self.but(
            observations=stored.observations, board=stored.board, removed=removed[-_MAX_REMOVED:]
        )

    def _as_removed(self) -> list[Removed]:
        items: list[Any] = [*self.models, *self.further, *self.companions]
        return [Removed(item=item, at=time.time()) for item in items]

    @property
    def main_name(self) -> str:
        return self.table_name or stem(self.table.name, "data")

    @property
    def tables(self) -> tuple[StoredTable, ...]:
        """The main one and the further ones, also those that are only offered."""
        fields = {"file": self.table, "reading": self.reading, "is_training": self.is_training}
        return (StoredTable(id=MAIN, name=self.main_name, **fields), *self.further)  # type: ignore[arg-type]

    def table_with(self, id: str) -> StoredTable:
        for table in self.tables:
            if table.id == id:
                return table
        raise InputError("That table is no longer here.")

    def with_table(self, table: StoredTable) -> Any:
        """With this table in place of the one that has its id."""
        if table.id != MAIN:
            return self.but(further=[table if t.id == table.id else t for t in self.further])
        return self.but(
            table=table.file,
            table_name="" if table.name == stem(table.file.name, "data") else table.name,
            reading=table.reading,
            is_training=table.is_training,
        )

    @property
    def setup(self) -> "Manifest":
        """All that the table and the models depend on."""
        return self.model_copy(update={"observations": {}, "board": BoardSettings(), "removed": ()})

    @property
    def kept_files(self) -> dict[str, StoredFile]:
        return self.files | {entry.file.id: entry.file for entry in self.removed}

    @property
    def files(self) -> dict[str, StoredFile]:
        return {table.file.id: table.file for table in self.tables} | self.model_files

    @property
    def model_files(self) -> dict[str, StoredFile]:
        return {f.id: f for f in (*(model.file for model in self.models), *self.companions)}

    @pydantic.model_validator(mode="after")
    def _names_differ(self) -> "Manifest":
        if len({model.label for model in self.models}) < len(self.models):
            raise ValueError("two models have the same name")
        tables = self.tables
        if min(len({t.name for t in tables}), len({t.id for t in tables})) < len(tables):
            raise ValueError("two tables have the same name")
        return self


def parse(content: bytes) -> Manifest:
    try:
        fields = json.loads(content)
        version = fields["version"]
        if isinstance(version, int) and version > VERSION:
            raise InputError("This workspace was saved by a newer Whyboard. Upgrade to open it.")
        if version == 1:
            fields = _from_format_1(fields)
        if fields["version"] == 2:
            # Format 3 only adds fields.
            fields["version"] = 3
        return Manifest.model_validate(fields)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = (
            first_problem(error)
            if isinstance(error, pydantic.ValidationError)
            else "it is not whole"
        )
        raise InputError(f"The workspace's workspace.json is damaged: {cause}.") from error


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """There, every model had `columns`, which counted only once they were `confirmed`."""
    models = [dict(model) for model in fields.get("models", ())]
    for model in models:
        if not model.pop("confirmed", False):
            model["columns"] = None
    return fields | {"version": 2, "models": models}
