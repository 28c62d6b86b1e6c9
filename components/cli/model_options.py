"""The flags that say how a table is prepared, and refusals in their words."""

import argparse
import csv

from ...explain import InputError
from ...explain.models.preparation.steps import PreparationNeededError, TargetError
from ..workspaces.loaded import ModelStatus
from ..workspaces.local_files import Answers, LocalFiles, naming_file


def local_files(options: argparse.Namespace) -> LocalFiles:
    named = (options.data, options.model, options.target)
    return LocalFiles(*named, options.trust, options.fetch_libraries, answers(options))


def answers(options: argparse.Namespace) -> Answers:
    steps = None
    if options.preparation:
        with naming_file(options.preparation):
            steps = options.preparation.read_text("utf-8-sig", errors="replace")
    columns = options.columns and tuple(next(csv.reader([options.columns], skipinitialspace=True)))
    return Answers(options.guess, options.as_is, columns or None, steps)


def worded(error: InputError) -> str:
    if isinstance(error, PreparationNeededError):
        return error.worded("--guess", "--as-is", "--preparation FILE", "--columns")
    if isinstance(error, TargetError):
        return error.worded("--guess", "--preparation FILE")
    return str(error)


def problem_of(status: ModelStatus) -> str:
    hint = " Pass --fetch-libraries." * (status.need == "libraries")
    return (
        f"{status.record.file.name}: "
        f"{worded(status.error) if status.error else status.problem}{hint}"
    )
