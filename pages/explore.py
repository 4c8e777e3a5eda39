"""The Explore page. Its views are in `cfcore/ui/explore`."""

from cfcore.ui.explore import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
