"""The views and the data that several pages share."""
