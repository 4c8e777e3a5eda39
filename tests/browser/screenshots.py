"""Take the pictures for the docs. With a folder as argument, take every page in both themes into it instead."""

import sys
from pathlib import Path

from tests.browser import driver

IMAGES = Path(__file__).parents[2] / "docs" / "images"
PAGES = "data", "neighbors", "predict", "recommend", "evaluate", "tune", "learn"
FOR_DOCS = [("evaluate", "light"), ("recommend", "dark"), ("predict", "light")]


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else IMAGES
    shots = FOR_DOCS if folder == IMAGES else [(page, theme) for page in PAGES for theme in ("light", "dark")]
    with driver.server() as server, driver.chromium() as browser:
        for page, theme in shots:
            tab = driver.Tab(browser, f"{server.url}/{page}", height=800, color_scheme=theme)
            tab.page.screenshot(path=folder / f"{page}-{theme}.png")
            tab.page.close()


if __name__ == "__main__":
    main()
