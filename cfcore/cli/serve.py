"""Starting the dashboard."""

import runpy
import signal
import sys
from pathlib import Path

import click

from cfcore.runtime.paths import APP_FOLDER, SERVED_VARIABLE, set_paths

_LOOPBACK = ("localhost", "127.0.0.1", "::1")  # The server always answers to these names.
_EVERY_ADDRESS = ("0.0.0.0", "::")  # With one of these as its host, it listens on all interfaces.
_HIGHEST_PORT = 65535


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(1, _HIGHEST_PORT), help="By default the first free one from 8501."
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
    flags = _streamlit_flags(host, port, allowed, no_browser)
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *flags]
    # Ctrl-C is the usual way to end the server. Streamlit would report it as a failure.
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    runpy.run_module("streamlit", run_name="__main__")


def _streamlit_flags(
    host: str, port: int | None, allowed: tuple[str, ...], no_browser: bool
) -> list[str]:
    """Return the flags for `streamlit run` that say where the server listens and whom it answers.

    Args:
        host: The address to listen on.
        port: The port, or None for the first free one.
        allowed: The names that visitors may use for the server, besides those of loopback. If there
            are none, they may use `host`, or any name if the server listens on every address.
        no_browser: Whether to start without opening a browser.
    """
    listens_everywhere = host in _EVERY_ADDRESS
    default_name = "*" if listens_everywhere else host
    names = allowed or (default_name,)
    flags = [f"--server.address={host}", f"--server.headless={no_browser}"]
    flags += [f"--server.allowedHosts={name}" for name in (*_LOOPBACK, *names)]
    # A proxy may send its own Host. Streamlit then checks the browser's Origin against this list.
    flags += [f"--server.corsAllowedOrigins=https://{name}" for name in allowed]
    if port:
        flags.append(f"--server.port={port}")
    if not listens_everywhere:
        flags.append(f"--browser.serverAddress={host}")
    return flags
