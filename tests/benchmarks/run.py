"""`make bench` runs every benchmark; `make bench ARGS="name …"` runs some."""

import os
import platform
import sys

import checks
import classroom
import comparing
import memory
import real_models
import screen
import stakeholders
import titanic
import uploads
from whyboard.explain.engine.fast import compiler

BENCHMARKS = {
    "attributions": titanic.attributions,
    "profile": titanic.profile,
    "importance": titanic.importance,
    "boosted_row": real_models.boosted_row,
    "boosted_rows": real_models.boosted_rows,
    "boosted_profile": real_models.boosted_profile,
    "forest_row": real_models.forest_row,
    "probabilities": real_models.probabilities,
    "kernel_profile": real_models.kernel_profile,
    "suggestions": stakeholders.suggestions,
    "comparing": comparing.comparing,
    "checks": checks.checks,
    "editing": screen.editing,
    "starting": screen.starting,
    "classroom": classroom.classroom,
    "classroom_unshared": lambda: classroom.classroom(decimals=2),
    "memory": memory.memory,
    "upload": uploads.upload,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(chosen) - set(BENCHMARKS):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose among {', '.join(BENCHMARKS)}.")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    compiler.tree_loops()
    short = [name for name in chosen if not BENCHMARKS[name]()]
    print(f"\nShort of their goals: {', '.join(short) or 'none'}.")
