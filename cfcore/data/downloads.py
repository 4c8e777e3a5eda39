"""The MovieLens sets that may not be bundled, fetched from GroupLens on request."""

import os
from dataclasses import dataclass
from pathlib import Path

from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint

_SITE = "https://files.grouplens.org/datasets/movielens"
_TIMEOUT_SECONDS = 20
_TERMS = (
    "From the GroupLens Research Project at the University of Minnesota, for research use. "
    "Acknowledge it in what you publish: Harper and Konstan (2015), The MovieLens Datasets: History and Context. "
    "Do not suggest that GroupLens or the university endorses your work, and ask GroupLens before any "
    "commercial use. {sharing} The README in the archive has the binding terms."
)
_NO_SHARING = _TERMS.format(sharing="Do not pass the data on without their permission.")
_SHARE_ALIKE = _TERMS.format(sharing="Pass the data on only under these same terms.")


@dataclass(frozen=True)
class Download:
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
    return _cached(name).is_file()


def download(name: str) -> Path:
    """The archive in the user's cache, fetched first if it is missing or damaged."""
    import pooch

    path, wanted = _cached(name), DOWNLOADS[name]
    progress = _Progress(f"Downloading {wanted.title}")
    progress.reset()
    pooch.get_logger().setLevel("WARNING")
    try:
        # pooch writes to a temporary file, and keeps it only if the checksum is right.
        pooch.retrieve(
            wanted.url,
            known_hash=f"md5:{wanted.md5}",
            fname=path.name,
            path=path.parent,
            downloader=pooch.HTTPDownloader(
                progressbar=progress, chunk_size=2**16, timeout=_TIMEOUT_SECONDS
            ),
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {wanted.title}: {_cause(error)}. Try again, or save {wanted.url} with a browser, "
            "and then upload the zip or give its path to the command."
        ) from error
    return path


def _cause(error: OSError | ValueError) -> str:
    from requests import exceptions

    match error:
        case exceptions.SSLError():
            return "the server's certificate could not be verified, which a proxy or a wrong clock can cause"
        case exceptions.HTTPError(response=response) if response is not None:
            return f"the server refused, with status {response.status_code}"
        case exceptions.Timeout():
            return f"the server did not answer within {_TIMEOUT_SECONDS} seconds"
        case exceptions.RequestException():
            return "the connection could not be made, or broke off"
        case OSError():
            return f"it cannot be saved on this computer ({error.strerror or error})"
    return "the file that arrived is not the expected one"


def _cached(name: str) -> Path:
    import pooch

    if name not in DOWNLOADS:
        raise InputError(f"There is no download '{name}'. Choose one of: {', '.join(DOWNLOADS)}.")
    return (
        Path(os.environ.get("CFCORE_CACHE_DIR") or pooch.os_cache("cfcore")).expanduser()
        / f"{name}.zip"
    )


@dataclass
class _Progress:
    """The part of tqdm's interface that pooch calls."""

    stage: str
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        checkpoint(self.stage, min(self.done / self.total, 1) if self.total else 0)

    def reset(self) -> None:
        self.done = 0
        checkpoint(self.stage)

    def close(self) -> None:
        pass
