"""The Data page. Its views are in `cfcore/ui/data`."""

from cfcore.ui.data import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
