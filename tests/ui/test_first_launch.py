"""The first page has something to show before any kernel, and the warm-up leaves none for later.

Both take a process that has run no kernel yet.
"""

import gc
import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch


def kernel_signatures():
    from numba.core.dispatcher import Dispatcher

    kernels = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
    return {
        (each.__name__, str(types))
        for each in kernels
        if each.__module__.startswith("cfcore")
        for types in each.signatures
    }


def launch():
    from streamlit.testing.v1 import AppTest

    from cfcore.ui.framework import jobs
    from cfcore.workflows.warm_up import warm_up

    # The first launch draws the page while its first job is still waiting for the compiler.
    with patch.object(jobs, "stream", return_value=([], False)):
        app = AppTest.from_file(str(Path(__file__).parent / "entry.py"), default_timeout=600).run()
    components = [element.proto.component_name for element in app.get("bidi_component")]
    first_page = components.count("plot"), kernel_signatures()
    warm_up()
    warmed = kernel_signatures()
    for page in ("playground", "neighbors", "predict", "recommend", "evaluate"):
        assert not app.switch_page(f"../../pages/{page}.py").run().exception
    return first_page, warmed, kernel_signatures() - warmed


def test_no_page_waits_for_the_compiler():
    (charts, used_at_first), warmed, compiled_later = json.loads(
        subprocess.check_output([sys.executable, __file__])
    )
    assert (charts, used_at_first) == (1, [])
    assert warmed
    assert compiled_later == []


if __name__ == "__main__":
    print(json.dumps(launch(), default=list))
