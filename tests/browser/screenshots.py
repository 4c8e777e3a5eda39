"""Take the pictures for the docs, and the README's animation.

With a folder as argument, take every page in both themes into it instead.
"""

import io
import sys
from pathlib import Path

from PIL import Image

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

STEPS = ["1", "2", "3", "5", "10", "20", "30", "40", "50", "75", "100", "200", "500", "all"]
START = STEPS.index("40")
# The animation drags the slider to the left end, to the right end, and back to its start.
DRAGGED = [*STEPS[START:0:-1], *STEPS, *STEPS[-2:START:-1]]
FRAME_MILLISECONDS = 280
PAUSE_MILLISECONDS = 1200
PAUSES_AT = "1", "40", "all"


def animate_slider(tab, file):
    """Drag Playground's slider from end to end, and save that as a GIF."""
    tab.await_steps().drag_to("40")
    frames = []
    for caption in DRAGGED:
        tab.page.mouse.move(*tab.point_on_slider(caption))
        frames.append(Image.open(io.BytesIO(tab.rest().page.screenshot())).convert("RGB"))
    # With one palette and no dithering, a frame stores only what has changed.
    palette = frames[0].quantize(128, Image.Quantize.FASTOCTREE)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [PAUSE_MILLISECONDS if at in PAUSES_AT else FRAME_MILLISECONDS for at in DRAGGED]
    first.save(file, save_all=True, append_images=others, duration=durations, loop=0)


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
        animate_slider(driver.Tab(browser, server.url), folder / "playground.gif")


if __name__ == "__main__":
    main()
