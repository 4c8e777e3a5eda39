"""Lets `python -m cfcore` run the command."""

from cfcore.cli import main

main()
