"""The parts that pages are made of, a module or a few for each page."""
