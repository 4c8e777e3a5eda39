"""The Learn page. Its views are in `cfcore/ui/learn`."""

from cfcore.ui.learn import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
