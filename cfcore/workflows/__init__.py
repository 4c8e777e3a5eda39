"""One module for each task, which the pages, the command and `cfcore.api` all share."""
