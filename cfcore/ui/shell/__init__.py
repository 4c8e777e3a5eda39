"""The frame around every page: the menu, the sidebar and the messages."""
