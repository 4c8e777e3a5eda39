"""Reading a source that must ask, in the way that its question proposes."""

from dataclasses import replace

import pytest

from cfcore.data.reading import ReadOptions, UnclearError, read


def proposed(source, about, **options):
    """Return the rows under the proposal of a source's one question, which is `about` an option."""
    given = ReadOptions(**options)
    with pytest.raises(UnclearError) as raised:
        read(source, given)
    assert raised.value.option == about
    data = read(source, replace(given, **raised.value.proposal)).data
    assert read(source, replace(given, accept=True)).data.digest == data.digest
    return set(data.to_frame().itertuples(index=False, name=None))
