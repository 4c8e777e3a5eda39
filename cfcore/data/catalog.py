"""The built-in data sets, which are loaded by name: bundled, generated or downloaded."""

from cfcore.data.dataset import Dataset
from cfcore.data.downloads import DOWNLOADS, download
from cfcore.data.reading import read
from cfcore.data.synthetic import Synthetic, generate
from cfcore.params import Method, Registry, Settings, Spec
from cfcore.runtime.cache import cached
from cfcore.runtime.paths import APP_FOLDER

DEFAULT_DATA = "movielens-small"
# Each data set that comes with the app has this file or folder in `data/`.
_BUNDLED = {DEFAULT_DATA: "movielens-small", "toy": "toy.csv"}
_SMALL_TERMS = (
    "The 2016 MovieLens ml-latest-small, from GroupLens at the University of Minnesota. "
    "For research use. "
    "Cite Harper and Konstan (2015), “The MovieLens Datasets: History and Context”. "
    "Imply no endorsement. "
    "No commercial use without GroupLens's permission. Redistribute only on these same conditions."
)

# A data set's summary is its source and its terms.
DATA_SETS: Registry[Settings] = Registry(
    "data set",
    [
        Method(DEFAULT_DATA, "MovieLens small", _SMALL_TERMS, Settings),
        Method(
            "toy",
            "Toy table (4 × 5)",
            "An invented table, small enough to check by hand.",
            Settings,
        ),
        Method(
            "synthetic",
            "Synthetic",
            "Synthetic data: generated, not real. Shape it in the sidebar.",
            Synthetic,
        ),
        *(Method(name, offer.title, offer.terms, Settings) for name, offer in DOWNLOADS.items()),
    ],
)


def is_built_in(source: str) -> bool:
    """Return whether a source names a built-in data set, as "synthetic:users=50" does."""
    return source.partition(":")[0] in DATA_SETS


def load_built_in(spec: Spec[Settings]) -> Dataset:
    """Generate or read a built-in data set. A MovieLens set that is missing is downloaded first."""
    if isinstance(spec.settings, Synthetic):
        return generate(spec.settings)
    return _read(spec.method.name)


@cached
def _read(name: str) -> Dataset:
    """Read a named data set from the app's own files, or from its downloaded archive."""
    if name in _BUNDLED:
        return read(APP_FOLDER / "data" / _BUNDLED[name]).data
    return read(download(name)).data
