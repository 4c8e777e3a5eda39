"""Streamlit's server, with two changes for which it has no setting. `cfcore serve` runs this module."""

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.web import cli


def keep_private() -> None:
    # To judge an Origin that it does not know, Streamlit would ask a web service for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    # Uploads of over 1 MB would pass through a temporary file. 0 stands for no limit.
    MultiPartParser.spool_max_size = 0


if __name__ == "__main__":
    keep_private()
    cli.main(prog_name="streamlit")
