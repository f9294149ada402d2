"""The folders in which results are kept from one run to the next."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def cache_folder(name: str) -> Path:
    """Return a folder of the user's cache, or a temporary one if that cannot be written."""
    with suppress(OSError, RuntimeError):
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        folder = home / "articulated_sim" / name
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(tempfile.mkdtemp(prefix=f"articulated_sim_{name}_"))
