"""Writing files. Every output goes through `write_outputs`, so a failure never damages a file."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cfcore.errors import InputError

# In these folders, names such as /dev/stderr stand for files that are already open.
_STREAM_FOLDERS = Path("/dev"), Path("/dev/fd")
# A temporary file's name has this many random bytes, so that two writers do not pick the same.
_RANDOM_NAME_BYTES = 6


def check_outputs(outputs: Iterable[Path], inputs: Collection[Path] = ()) -> None:
    """Refuse outputs that would replace an input or each other, or that cannot be replaced.

    `write_outputs` makes the same check. Call this before long work, to refuse at once.
    """
    seen: set[Path] = set()
    for path in outputs:
        if _is_stream(path):
            continue
        if _real(path) in seen:
            raise InputError(f"{path} is named for two outputs. Give each a file of its own.")
        seen.add(_real(path))
        if not path.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: there is no folder {path.parent}. Create it first."
            )
        if not path.exists():
            continue
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is also an input, and would be lost. Write to another place.")
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Write to another place.")


def write_outputs(
    contents: Mapping[Path, bytes], inputs: Collection[Path] = (), obsolete: Collection[Path] = ()
) -> None:
    """Write several files, so that either all of them are replaced or none is.

    Each is first written under a temporary name, and all are renamed once all are complete.
    `inputs` are the files that were read, which are never replaced. `obsolete` are files that an
    earlier run may have left, which are then deleted.
    """
    check_outputs([*contents, *obsolete], inputs)
    temporaries: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with _failing_clearly(path):
                if _is_stream(path):
                    path.write_bytes(content)
                else:
                    name = f".cfcore-{secrets.token_hex(_RANDOM_NAME_BYTES)}.tmp"
                    temporaries[path] = _real(path).with_name(name)
                    _write_replacement(temporaries[path], content, path)
        for path, temporary in temporaries.items():
            with _failing_clearly(path):
                temporary.replace(_real(path))
    finally:
        for temporary in filter(Path.exists, temporaries.values()):
            temporary.unlink()
    for path in obsolete:
        with _failing_clearly(path):
            path.unlink(missing_ok=True)


def write_folder(
    folder: Path,
    contents: Mapping[str, bytes],
    inputs: Collection[Path],
    obsolete: Collection[str] = (),
) -> list[Path]:
    """Write files by name into a folder, which is created if need be, and return their paths.

    Either all are written or none is. `inputs` are files that must not be replaced, and `obsolete`
    are the names of files in the folder to delete afterwards.
    """
    with _failing_clearly(folder):
        folder.mkdir(parents=True, exist_ok=True)
    by_path = {folder / name: content for name, content in contents.items()}
    write_outputs(by_path, inputs, [folder / name for name in obsolete])
    return list(by_path)


def _is_stream(path: Path) -> bool:
    """Return whether the path is a device or a pipe, which can be written to but not replaced."""
    return path.is_char_device() or path.is_fifo() or path.parent in _STREAM_FOLDERS


def _real(path: Path) -> Path:
    """Return the file that a path leads to. Unlike `Path.resolve`, this accepts a loop of links."""
    return Path(os.path.realpath(path))


def _write_replacement(temporary: Path, content: bytes, replaced: Path) -> None:
    """Write `content` through to the disk as a new file, with the permissions of `replaced`."""
    with temporary.open("xb") as file:
        if replaced.exists():
            shutil.copymode(replaced, temporary)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _failing_clearly(path: Path) -> Iterator[None]:
    """Turn an error of the file system into a message that names the output."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Write to another place."
        ) from None
