"""Where things are kept that can be made again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("WHYBOARD_CACHE") or user_cache_path("whyboard")).absolute()
