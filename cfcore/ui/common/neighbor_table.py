"""The neighbors of a user or an item as a table."""

import pandas as pd

from cfcore.data.axis import Kind
from cfcore.ui.common.lab import Lab
from cfcore.workflows.neighbors import Neighbors


def neighbor_table(lab: Lab, kind: Kind, neighbors: Neighbors) -> pd.DataFrame:
    """Return neighbors as a table to show: each one's name, similarity, overlap and weight."""
    columns = {"raw_similarity": "Similarity", "overlap": "Overlap", "similarity": "Weight"}
    frame = neighbors.table[list(columns)].rename(columns=columns)
    frame.insert(0, "Neighbor", lab.data.axis(kind).names[frame.index])
    return frame
