"""The Playground page. Its views are in `cfcore/ui/playground`."""

from cfcore.ui.playground import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
