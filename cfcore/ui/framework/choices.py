"""Everything that a visitor can choose. Controls, links and resets derive from this."""

from functools import partial

from cfcore.data.catalog import DEFAULT_DATA
from cfcore.data.filters import Filters
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import DEFAULT_MODEL
from cfcore.ui.framework.state import DECLARED, Choice, declare_settings

# Declares a choice that goes back to its default when the visitor turns to other data.
_data_choice = partial(Choice, of_one_data_set=True)


def _steps(*steps: object) -> dict[str, str]:
    """Return a slider's {stored value: shown label}, in which both are the step as text."""
    return {str(step): str(step) for step in steps}


declare_settings(Filters, Rules, Goal)
REPEATS = DECLARED["repeats"]
TEST_SCALE = DECLARED["test_scale"]
TEST_USERS = DECLARED["users"]

# The sidebar, and what several pages share.
DATA = Choice("data", "Data set", "The ratings that every page works on.", DEFAULT_DATA)
READ = _data_choice("read", "How the file is read")
DIGEST = _data_choice("digest", "The data's digest")
MODEL = Choice("model", "Model", "The algorithm that the pages inspect.", DEFAULT_MODEL)
USER = _data_choice("user", "User")
ITEM = _data_choice("item", "Item")
PRESENT = Choice("present", "Present", "Larger text and charts, and fewer controls.", "no")

WHOM = Choice(
    "for",
    "For",
    "A user of the data, you with the ratings that you give on Recommend, or a few items that you "
    "put into a cart.",
    options={"user": "A user", "me": "Yourself", "cart": "A cart"},
)
CART = _data_choice(
    "history",
    "Items in the cart, oldest first",
    "Pick some, or type a few words or an id and press Enter. A cart can also stand for a session.",
)
KIND = Choice(
    "kind",
    "Neighbors of",
    "Two items are similar if the same users like them, and two users if they like the same items.",
    options={"item": "Items", "user": "Users"},
)

# Playground
SLIDER = Choice(
    "slider", "Setting on the slider", "The others are in the sidebar.", resets_silently=True
)
CURVES = Choice("curves", "Curves", options={"recall": "Recall", "precision": "Precision"})

# Explore
EXPLORE_VIEW = Choice(
    "view", "Show", options={"map": "Map", "factors": "Factors", "table": "Table"}
)
COLOUR = _data_choice(
    "colour",
    "Colour by",
    "Regions are clusters of the map. Only ratings decide the layout, never genres or years.",
    resets_silently=True,
)
MAP_OF = Choice(
    "map",
    "Map of",
    options={"item": "Item map", "user": "User map", "lists": "Lists on the map"},
)
FACTOR = _data_choice(
    "factor",
    "Factor",
    "A hidden trait that the model has learned, named by the items at its two ends.",
    resets_silently=True,
)
TABLE_ORDER = Choice(
    "sort",
    "Sort by",
    "Taste groups put users who choose alike together, and beside them the items that they "
    "choose most.",
    options={"groups": "Taste group", "popularity": "Popularity"},
)
TABLE_PART = Choice(
    "cells",
    "Show",
    "A sample has some users and the most-rated items, with a cell for each rating. In the whole "
    "table, cells are merged.",
    options={"sample": "A sample", "all": "The whole table"},
)
REBUILT_FROM = _data_choice(
    "rebuild", "Factors", "How many of PureSVD's factors rebuild the table."
)

# Neighbors
NEIGHBORS_VIEW = Choice(
    "show",
    "Show",
    options={
        "nearest": "List",
        "graph": "Graph",
        "pair": "Shared ratings",
        "compare": "Compare similarities",
    },
)
OTHER = _data_choice(
    "other", "Neighbor", "The neighbor whose shared ratings are shown.", resets_silently=True
)
SIMILARITIES = Choice("similarities", "Similarities", "Each uses the sidebar's shrinkage.")

# Predict
PREDICT_VIEW = Choice("part", "Show", resets_silently=True)
MEMBER = Choice(
    "member",
    "Open a member",
    "Each term of a blend comes from one member's score, which has terms of its own.",
    resets_silently=True,
)

# Recommend
COMPARED = Choice("first", "Second list", "Another model of the line-up.")
ALSO_COMPARED = Choice("second", "Third list", "A further model of the line-up.")
SET_ASIDE = Choice("set_aside", "The sidebar's earlier model")
DETAILS = Choice(
    "details",
    "History and scores",
    "Show the history with its dates, and each entry's score.",
    "no",
)
EXPLAINED = _data_choice(
    "why",
    "Why this item?",
    "Shows the terms that add up to an entry's score.",
    resets_silently=True,
)
LENGTH = Choice(
    "top", "List length", "How many items each model lists.", "10", _steps(5, 10, 20, 50)
)
GENRE = _data_choice("genre", "Genre", "Recommend only items of this genre.", "All genres")
TAIL_ONLY = Choice(
    "tail_only", "Long tail only", "Leave out the short head: the most popular items.", "no"
)
EDITED = _data_choice("edit", "Rating to change", "The lists then show what moves up and down.")
EDITED_USER = _data_choice("edit_user", "Whose rating is changed")
EDITED_TO = _data_choice("edit_to", "New rating", "The leftmost step removes the rating.", "remove")

# Evaluate, and the set-up that Playground and Tune share with it.
SPLIT = _data_choice("split", "Split", "Which ratings are held out.")
TEST_FILE = _data_choice(
    "test",
    "Test file (optional)",
    "Held-out ratings. Their pairs are taken out of the training data.",
)
LINEUP = _data_choice(
    "models",
    "Line-up",
    "The models that Evaluate, Recommend, Tune and the map compare. The sidebar's model is always "
    "among them. Pick others, or type one with its settings, such as puresvd:factors=100.",
)
WITH_BUY_AGAIN = _data_choice(
    "with_buy_again", "Add Buy again", "It joins any line-up while repeats count.", "yes"
)
PROTOCOL = _data_choice(
    "protocol",
    "Rank against",
    "A held-out item is found if it comes in the top N among these unrated items. Cremonesi, Koren "
    "and Turrin (2010) use random ones, which is called the sampled protocol.",
    options={"sampled": "Random items", "full": "All items"},
)
OUTSIDE_LISTS = _data_choice(
    "lists",
    "Lists made elsewhere",
    "A file of user, item, and a rank or a score takes part like a model. "
    "Make it from the split's train.csv.",
    "{}",
)
MEASURE = Choice(
    "measure",
    "Metric",
    "The verdict, the leaderboard and the report rank models by this.",
    "recall",
)
AT = Choice("at", "List length (N)", "How many items a list has when models are compared.")
COMMON_SCALE = Choice(
    "common_scale", "One scale for all panels", "This shows how much harder the long tail is.", "no"
)
BANDS = Choice(
    "bands", "95% bands", "The range that another sample of users would probably give.", "no"
)
BASELINE = Choice(
    "against",
    "Compare each model with",
    "All models are measured on the same resampled users.",
    resets_silently=True,
)
SLICE_BY = _data_choice(
    "slice_by",
    "Group by",
    "Columns that describe users or items are on offer too.",
    resets_silently=True,
)
SLICE = _data_choice("slice", "Group")
SLICE_USER = _data_choice("slice_user", "User")
INSPECTED = Choice(
    "inspected",
    "Model",
    "The model whose misses are counted. By default, the winner.",
    resets_silently=True,
)
EXPORTED = Choice(
    "exported",
    "Model",
    "It is fitted on all the data, with nothing held out. By default, the winner.",
    resets_silently=True,
)
PLOT = Choice("plot", "Show", resets_silently=True)
CHART = PLOT, COMMON_SCALE, BANDS  # What an experiment file keeps of the chart.

# Tune
TUNE_BY = Choice("by", "Tune by")
SWEPT = Choice(
    "sweep",
    "Setting",
    "Each of its steps is tried. All others stay as in the sidebar.",
    resets_silently=True,
)
SWEPT_TOO = Choice(
    "across",
    "Second setting",
    "Every combination of the two is tried, and shown as a heat map.",
    resets_silently=True,
)
SEARCHED = Choice(
    "vary", "Settings to vary", "Each stays within its slider's range, and all others as they are."
)
TRIALS = Choice(
    "trials",
    "Trials",
    "How many combinations of settings to try for a model.",
    "20",
    _steps(10, 20, 30, 50, 100, 200),
)
MINUTES = Choice(
    "minutes",
    "Time limit in minutes",
    "After this time, no further trial of a model starts.",
    "2",
    _steps(1, 2, 5, 10, 30),
)

# Learn
STEP = Choice("step", "Step")
TABLE = Choice(
    "table",
    "The table",
    "A row of item names, and then a row for each person. Paste cells, or type commas.",
)
ME = Choice("me", "Person", "Whose neighbors and ratings the step is about.", resets_silently=True)
YOU = Choice("you", "Compared with", "The formula shows this pair's numbers.", resets_silently=True)
FILM = Choice("film", "Item", "The item whose rating is predicted.", resets_silently=True)
SMALL_SIMILARITY = Choice("alike", "Similarity", "How two rows of ratings are compared.", "msd")
VOTER_KIND = Choice("based_on", "Method", options={"user": "User-based", "item": "Item-based"})
VOTERS = Choice("votes", "Neighbors (k)", "Only the k most similar vote.", "3")
AVERAGE = Choice(
    "way",
    "Average",
    "Plain counts all neighbors alike. Weighted counts the more similar ones more. Mean-centered "
    "also subtracts each one's mean rating, to even out harsh and generous raters.",
    "relative",
    {"plain": "Plain", "weighted": "Weighted", "relative": "Mean-centered"},
)
SHRUNK_BY = Choice(
    "shrunk_by", "Shrinkage", default="0", options=_steps(0, 5, 10, 25, 50, 100, 200, 500)
)
SMALL_FACTORS = Choice("rank", "Factors", "How many numbers describe each person and each item.")
KEPT = Choice("kept", "Share of the ratings kept", default="10%")
CASE = Choice("case", "Case", default="1")
CASE_MODEL = Choice("case_model", "Model", "Every model ranks the same films.")
LIST_MODEL = Choice("list_model", "Model")
