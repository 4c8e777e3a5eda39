"""Where `app.py`, `pages/` and `data/` are: inside the package once installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent

# The files and folders that the dashboard offers to every visitor, joined as in PATH.
SERVED_VARIABLE = "CFCORE_SERVE_DATA"
# The Python files with plug-ins that the dashboard loads, likewise.
PLUGINS_VARIABLE = "CFCORE_PLUGINS"
