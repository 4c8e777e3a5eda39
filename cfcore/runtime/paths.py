"""Where the app's own files are, and which other files the dashboard is given."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# It holds `app.py`, `pages/` and `data/`: inside the package once installed, and else beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent

# The files and folders that the dashboard offers to every visitor.
SERVED_VARIABLE = "CFCORE_SERVE_DATA"
# The Python files with plug-ins that the dashboard loads.
PLUGINS_VARIABLE = "CFCORE_PLUGINS"


def set_paths(variable: str, paths: Iterable[Path]) -> None:
    """Put paths into an environment variable as a JSON list, which can hold any file name."""
    os.environ[variable] = json.dumps([str(path) for path in paths])


def paths_in(variable: str) -> list[Path]:
    """Return the paths in an environment variable: a JSON list, or paths joined as in PATH."""
    text = os.environ.get(variable, "")
    try:
        names = json.loads(text)
    except ValueError:
        names = None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        names = text.split(os.pathsep)
    return [Path(name) for name in names if name]
