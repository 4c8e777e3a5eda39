"""What every page is built on: state, links, jobs, widgets and uploads."""
