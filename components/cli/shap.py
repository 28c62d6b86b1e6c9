"""`whyboard shap`: the Shapley values of every row, as a Parquet file."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from ...explain import InputError, read_table
from ...explain.batch import Job, all_values
from ...explain.errors import listed
from ...explain.limits import require_file
from .outputs import replacing, require_output


def run(options: argparse.Namespace) -> None:
    out: Path = options.out
    require_output(out, [".parquet"], [options.data, options.model])
    require_file(options.model)
    data = read_table(options.data)
    if options.target is not None and options.target not in data:
        raise InputError(f"The table has no column “{options.target}”. It has {listed(data)}.")
    y = None if options.target is None else data.pop(options.target)
    job = Job(
        options.model.read_bytes(),
        data,
        y,
        options.target_class,
        options.log_odds,
        options.trust,
        options.fetch_libraries,
    )
    ex = job.explainer()
    with replacing(out) as path, tqdm(total=len(ex.usable), unit="row", file=sys.stderr) as bar:
        table = all_values(job, options.scheduler, bar.update)
        table.to_parquet(path)
    error_size = table.attrs["std_error"]
    precision = f"standard errors up to {error_size:.2g}" if error_size else "exact"
    print(
        f"{out}: {len(ex.usable):,} rows, {precision}. Each adds up to the {ex.outcome.name} less "
        f"{ex.baseline:.6g}."
    )
    if ex.rows_left_out:
        print(
            f"{ex.rows_left_out:,} rows have missing values that the model cannot take, and are "
            "empty."
        )
