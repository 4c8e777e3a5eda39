"""Testing models on held-out ratings: ranks, metrics, intervals, comparisons and tuning.

The modules share these terms:

    case        a held-out item that a user liked, which a model should rank highly
    negatives   the items that a case is ranked against, which its user has not rated
    protocol    whether a case meets all its negatives ("full") or some of them ("sampled")
    N           the length of a list, and a case in the top N is a hit
    segment     a named group of cases: "all", "head", "tail", "new" or "repeat"
    short head  the most-rated items, which hold `head_share` of the ratings; the rest is the tail
    run         one repetition of the test with its own seeds, which has one or more folds
    study       a split with the rules of the test, in which models are run
"""
