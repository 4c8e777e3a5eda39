"""This checkout beside an earlier commit: the first launch, and the slowest kNN models on ten million ratings.

Words on the command line pick rows. It measures processor time, in a fresh process each.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import ROOT, print_table

COMMIT = "d7f1597"  # Version 0.1.0.
FIRST_EVALUATE = """
import time
from streamlit.testing.v1 import AppTest
from cfcore.ui import shell

shell.warm_up = lambda: None  # It would go on to compile what Evaluate does not need.
app = AppTest.from_file("app.py", default_timeout=600).switch_page("pages/evaluate.py").run()
assert "Is the difference real?" in [each.label for each in app.expander] and not app.exception
print(time.process_time())
"""
AT_TEN_MILLION = """
import time
from cfcore import api

api.evaluate(api.load("synthetic"), ["{0}"]).table()
ratings, start = api.load("synthetic:users=70000,items=10000,sparsity=0.9857143"), time.process_time()
api.evaluate(ratings, ["{0}"]).table()
print(time.process_time() - start)
"""
WORK = {
    "The first Evaluate, with no kernel compiled": FIRST_EVALUATE,
    "`corngbr` on 10M ratings, all users": AT_TEN_MILLION.format("corngbr"),
    "`user_knn` on 10M ratings, all users": AT_TEN_MILLION.format("user_knn"),
}


def processor_seconds(code: str, checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        return float(subprocess.check_output([sys.executable, "-c", code], cwd=checkout, env=environment))


def rows(earlier: Path) -> Iterator[list[str]]:
    for title, code in WORK.items():
        if any(word in title for word in sys.argv[1:] or [""]):
            now, before = (processor_seconds(code, checkout) for checkout in (ROOT, earlier))
            yield [title, f"{now:.1f} s", f"{before:.1f} s", f"**{now / before:.2f}**"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT))) as archive:
            archive.extractall(folder, filter="data")
        print_table(f"Beside {COMMIT}", ["Work", "Now", "Then", "Share"], rows(Path(folder)))


if __name__ == "__main__":
    main()
