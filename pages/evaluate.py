"""The Evaluate page. Its views are in `cfcore/ui/evaluate`."""

from cfcore.ui.evaluate import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
