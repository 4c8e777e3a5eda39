"""Turning the bytes of files into tables. Nothing here decides which column has which role."""
