"""The Recommend page. Its views are in `cfcore/ui/recommend`."""

from cfcore.ui.recommend import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
