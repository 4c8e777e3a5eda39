"""The Neighbors page. Its views are in `cfcore/ui/neighbors`."""

from cfcore.ui.neighbors import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
