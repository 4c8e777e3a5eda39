"""The Tune page. Its views are in `cfcore/ui/tune`."""

from cfcore.ui.shell import frame
from cfcore.ui.tune import page

page.show(frame.current_lab())
