"""One module for each task. The pages, the command and `cfcore.api` all call these, so they cannot drift apart."""
