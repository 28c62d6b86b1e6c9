"""`whyboard shap`: the Shapley values of every row, as a Parquet file."""

import argparse
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from ...explain import InputError, read_table
from ...explain.batch import Job, all_values
from ...explain.errors import listed
from ...explain.progress import unwatched
from ..workspaces.local_files import model_files, naming_file
from . import model_options
from .outputs import replacing, require_output


def run(options: argparse.Namespace) -> None:
    out: Path = options.out
    require_output(out, [".parquet"], [options.data, options.table or options.data, *options.model])
    given = model_options.settings(options)
    if given.ratios and options.scale:
        raise InputError(
            "--ratios is for a number, and goes with neither --log-odds nor --raw-scores."
        )
    with tempfile.TemporaryDirectory() as scratch:
        found = model_files(options.model, Path(scratch), lambda text: print(text, file=sys.stderr))
        files = {file.name: file.path.read_bytes() for file in found}
    data = read_table(options.data)
    if options.target is not None and options.target not in data:
        raise InputError(f"The table has no column “{options.target}”. It has {listed(data)}.")
    y = None if options.target is None else data.pop(options.target)
    with naming_file(options.table):
        further = read_table(options.table) if options.table else None
    settings = {"threshold": given.threshold, "groups": given.groups}
    job = Job(
        files,
        data,
        y,
        options.target_class,
        "ratios" if given.ratios else options.scale,
        options.trust,
        options.fetch_libraries,
        asdict(model_options.answers(options)) | model_options.weighting(options) | settings,
        given.cohort or None,
        further,
    )
    try:
        ex, explained = job.explainer(), job.explained()
    except InputError as error:
        raise InputError(model_options.worded(error)) from error
    for step in ex.preparation.steps:
        if step.evidence or len(ex.preparation.steps) > 1:
            print(f"{step.title}. {step.evidence}".strip(), file=sys.stderr)
    with (
        replacing(out) as path,
        tqdm(total=len(explained.usable), unit="row", file=sys.stderr) as bar,
        unwatched(),
    ):
        table = all_values(job, options.scheduler, bar.update)
        table.to_parquet(path)
    error_size = table.attrs["std_error"]
    precision = f"standard errors up to {error_size:.2g}" if error_size else "exact"
    verb, without = ("multiplies", "divided by") if given.ratios else ("adds", "less")
    print(
        f"{out}: {len(explained.usable):,} rows, {precision}. Each {verb} up to the "
        f"{ex.outcome.name} {without} {table.attrs['baseline']:.6g}."
    )
    if ex.cohort:
        others = " The other rows are empty." * (further is None)
        print(f"They are compared with {ex.cohort}.{others}")
    if explained.rows_left_out:
        count = explained.rows_left_out
        print(f"{count:,} rows have values that the model cannot take, and are empty.")
