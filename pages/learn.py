"""The Learn page. Its views are in `cfcore/ui/learn`."""

from cfcore.ui.learn import page

page.show()
