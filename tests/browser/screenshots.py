"""Take the pictures for the docs.

With a folder as argument, take every page in both themes into it instead.
"""

import sys
from pathlib import Path

from cfcore.ui.framework.navigation import PAGES
from tests.browser import driver

IMAGES = Path(__file__).parents[2] / "docs" / "images"
# By the picture's name, which ends in its theme.
FOR_DOCS = {
    "explore-dark": "explore?model=puresvd:factors=30&item=1214",
    "explore-lists-light": "explore?map=lists&model=puresvd:factors=30,popularity_penalty=0.75",
    "predict-light": "predict",
    "recommend-light": "recommend",
    "evaluate-light": "evaluate",
}


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else IMAGES
    shots = (
        FOR_DOCS
        if folder == IMAGES
        else {f"{page}-{theme}": page for page in PAGES for theme in ("light", "dark")}
    )
    with driver.server() as server, driver.chromium() as browser:
        for name, address in shots.items():
            tab = driver.Tab(
                browser, f"{server.url}/{address}", color_scheme=name.rpartition("-")[2]
            )
            tab.page.screenshot(path=folder / f"{name}.png")
            tab.page.close()


if __name__ == "__main__":
    main()
