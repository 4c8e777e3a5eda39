"""The blend: a sum of other models' scores, with weights that are learned on validation data."""
