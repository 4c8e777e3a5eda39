"""The MovieLens sets that may not be bundled, fetched from GroupLens on request."""

import os
from dataclasses import dataclass
from pathlib import Path

from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint

_SITE = "https://files.grouplens.org/datasets/movielens"
_TIMEOUT_SECONDS = 20  # A download fails if the server is silent for this long.
_CHUNK_BYTES = 2**16  # After each chunk, a download reports its progress and can be cancelled.
_TERMS = (
    "From the GroupLens Research Project at the University of Minnesota, for research use. "
    "Acknowledge it in what you publish: Harper and Konstan (2015), The MovieLens Datasets: "
    "History and Context. "
    "Do not suggest that GroupLens or the university endorses your work, "
    "and ask GroupLens before any "
    "commercial use. {sharing} The README in the archive has the binding terms."
)
_NO_SHARING = _TERMS.format(sharing="Do not pass the data on without their permission.")
_SHARE_ALIKE = _TERMS.format(sharing="Pass the data on only under these same terms.")


@dataclass(frozen=True)
class Download:
    """A data set that can be fetched as an archive.

    Attributes:
        title: Its name for people, such as "MovieLens 1M".
        ratings: The number of ratings that it has.
        terms: Its source and its terms of use.
        url: The address of its zip archive.
        md5: The archive's published checksum.
    """

    title: str
    ratings: int
    terms: str
    url: str
    md5: str


DOWNLOADS = {
    f"movielens-{size}": Download(
        f"MovieLens {size.upper()}", ratings, terms, f"{_SITE}/ml-{size}.zip", md5
    )
    for size, ratings, terms, md5 in [
        ("100k", 100_000, _NO_SHARING, "0e33842e24a9c977be4e0107933c0723"),
        ("1m", 1_000_209, _NO_SHARING, "c4d9eecfca2ab87c1945afe126590906"),
        ("10m", 10_000_054, _NO_SHARING, "ce571fd55effeba0271552578f2648bd"),
        ("32m", 32_000_204, _SHARE_ALIKE, "d472be332d4daa821edc399621853b57"),
    ]
}


def is_downloaded(name: str) -> bool:
    """Return whether the archive of a named data set is in the user's cache folder."""
    return _archive_path(name).is_file()


def download(name: str) -> Path:
    """Return the path of a data set's archive, and first fetch it if it is missing or damaged."""
    import pooch

    path = _archive_path(name)
    offer = DOWNLOADS[name]
    progress = _Progress(f"Downloading {offer.title}")
    progress.reset()
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(
        progressbar=progress, chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS
    )
    try:
        # pooch writes to a temporary file, and keeps it only if the checksum is right.
        pooch.retrieve(
            offer.url,
            known_hash=f"md5:{offer.md5}",
            fname=path.name,
            path=path.parent,
            downloader=downloader,
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {offer.title}: {_cause(error)}. "
            f"Try again, or save {offer.url} with a browser, "
            "and then upload the zip or give its path to the command."
        ) from error
    return path


def _cause(error: OSError | ValueError) -> str:
    """Return why a download failed, as a clause for a message to the user."""
    from requests import exceptions

    match error:
        case exceptions.SSLError():
            return (
                "the server's certificate could not be verified, "
                "which a proxy or a wrong clock can cause"
            )
        case exceptions.HTTPError(response=response) if response is not None:
            return f"the server refused, with status {response.status_code}"
        case exceptions.Timeout():
            return f"the server did not answer within {_TIMEOUT_SECONDS} seconds"
        case exceptions.RequestException():
            return "the connection could not be made, or broke off"
        case OSError():
            return f"it cannot be saved on this computer ({error.strerror or error})"
    return "the file that arrived is not the expected one"


def _archive_path(name: str) -> Path:
    """Return where a data set's archive belongs: in CFCORE_CACHE_DIR, or the user's cache."""
    import pooch

    if name not in DOWNLOADS:
        raise InputError(f"There is no download '{name}'. Choose one of: {', '.join(DOWNLOADS)}.")
    folder = os.environ.get("CFCORE_CACHE_DIR") or pooch.os_cache("cfcore")
    return Path(folder).expanduser() / f"{name}.zip"


@dataclass
class _Progress:
    """Reports a download's progress, through the part of tqdm's interface that pooch calls.

    Attributes:
        stage: The words to show beside the progress bar.
        total: The bytes of the whole file, which pooch sets, or 0 if they are unknown.
        done: The bytes that have arrived.
    """

    stage: str
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        """Report that `size` more bytes have arrived. This stops a download that was cancelled."""
        self.done += size
        fraction = min(self.done / self.total, 1) if self.total else 0
        checkpoint(self.stage, fraction)

    def reset(self) -> None:
        """Report that no bytes have arrived yet."""
        self.done = 0
        checkpoint(self.stage)

    def close(self) -> None:
        """Do nothing. pooch calls this at the end, but there is no bar to take away."""
