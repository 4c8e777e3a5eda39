"""Every feature and every page, on a small input and on one that is ten times as large."""
