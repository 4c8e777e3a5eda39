"""Surprise's whole process for one RMSE: start, read, fit and predict."""

import sys

import surprise

folder = sys.argv[1]
reader = surprise.Reader(sep=",", skip_lines=1, rating_scale=(1, 5))
folds = surprise.Dataset.load_from_folds([(f"{folder}/train.csv", f"{folder}/test.csv")], reader)
((train, test),) = surprise.model_selection.PredefinedKFold().split(folds)
model = surprise.KNNWithMeans(
    k=40, sim_options={"name": "pearson", "user_based": False}, verbose=False
)
print(surprise.accuracy.rmse(model.fit(train).test(test), verbose=False))
