"""The Predict page. Its views are in `cfcore/ui/predict`."""

from cfcore.ui.predict import page
from cfcore.ui.shell import frame

page.show(frame.current_lab())
