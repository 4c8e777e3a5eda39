"""Starting the dashboard."""

import runpy
import signal
import sys
from pathlib import Path

import click

from cfcore.runtime.paths import APP_FOLDER, SERVED_VARIABLE, set_paths

_LOOPBACK = ["localhost", "127.0.0.1", "::1"]
_EVERY_ADDRESS = ("0.0.0.0", "::")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(1, 65535), help="By default the first free one from 8501."
)
@click.option(
    "--allow-host",
    "allowed",
    multiple=True,
    metavar="NAME",
    help="A name that visitors may use for this server.",
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--data",
    "paths",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A file or folder to offer to every visitor.",
)
def serve(
    host: str, port: int | None, allowed: tuple[str, ...], no_browser: bool, paths: tuple[Path, ...]
) -> None:
    """Open the dashboard."""
    if paths:
        set_paths(SERVED_VARIABLE, [path.absolute() for path in paths])
    names = allowed or ["*" if host in _EVERY_ADDRESS else host]
    flags = [f"--server.address={host}", f"--server.headless={no_browser}"]
    flags += [f"--server.allowedHosts={name}" for name in (*_LOOPBACK, *names)]
    # A proxy may send its own Host, and then Streamlit checks the browser's Origin against this list.
    flags += [f"--server.corsAllowedOrigins=https://{name}" for name in allowed]
    flags += [f"--server.port={port}"] if port else []
    flags += [] if host in _EVERY_ADDRESS else [f"--browser.serverAddress={host}"]
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *flags]
    # Ctrl-C is the usual way to end the server. Streamlit would report it as a failure.
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    runpy.run_module("streamlit", run_name="__main__")
