"""`make bench` runs every benchmark; `make bench ARGS="name …"` runs some."""

import os
import platform
import sys

import memory
import titanic
import uploads

BENCHMARKS = {
    "attributions": titanic.attributions,
    "profile": titanic.profile,
    "importance": titanic.importance,
    "memory": memory.memory,
    "upload": uploads.upload,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(chosen) - set(BENCHMARKS):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose among {', '.join(BENCHMARKS)}.")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    held = [BENCHMARKS[name]() for name in chosen]
    sys.exit(0 if all(held) else 1)
